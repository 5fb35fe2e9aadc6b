#include "object/fetch.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/library.h"
#include "base/place.h"
#include "base/units.h"

enum { USUAL_PATIENCE_SECONDS = 10 };

struct Fetcher {
    FetchProgress *progress;
    void *context;
    pthread_mutex_t lock;
    debuginfod_client *client;
    typeof(debuginfod_end) *end;
    typeof(debuginfod_find_debuginfo) *find[FETCH_BINARY + 1];
    char failure[512];
    uint64_t patience; // how long a server may send nothing
    // Of the download in hand:
    char activity[128];
    long received;
    uint64_t last_news;
    bool timed_out;
};

// libdebuginfod calls back on the thread that asked.
static _Thread_local Fetcher *fetching;

Error *fetcher_create(Fetcher **fetcher)
{
    const char *urls = getenv("DEBUGINFOD_URLS"), *timeout = getenv("DEBUGINFOD_TIMEOUT");
    if (!urls || !urls[strspn(urls, " ")])
        return NULL;
    TRY(ALLOCATE(fetcher, 1));
    long seconds = timeout ? strtol(timeout, NULL, 10) : USUAL_PATIENCE_SECONDS;
    **fetcher = (Fetcher){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .patience = seconds > 0 ? (uint64_t)seconds * NS_PER_SECOND : UINT64_MAX};
    return NULL;
}

void fetcher_watch(Fetcher *fetcher, FetchProgress *progress, void *context)
{
    if (!fetcher)
        return;
    fetcher->progress = progress;
    fetcher->context = context;
}

void fetcher_release(Fetcher **fetcher)
{
    if (*fetcher && (*fetcher)->client)
        (*fetcher)->end((*fetcher)->client);
    free(TAKE(*fetcher));
}

const char *fetcher_failure(const Fetcher *fetcher)
{
    return fetcher && *fetcher->failure ? fetcher->failure : NULL;
}

// Returns nonzero to give up.
static int on_progress(debuginfod_client *client, long received, long size)
{
    Fetcher *fetcher = fetching;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    // Until a server answers, the first number merely counts these calls.
    if (received != fetcher->received && (size > 0 || received != fetcher->received + 1))
        fetcher->last_news = now;
    fetcher->received = received;
    if (fetcher->progress)
        fetcher->progress(fetcher->context, fetcher->activity,
                          size > 0 ? units_percent(received, size) : -1);
    fetcher->timed_out = now - fetcher->last_news > fetcher->patience;
    return fetcher->timed_out;
}

static bool connect_library(Fetcher *fetcher)
{
    typeof(debuginfod_begin) *begin;
    typeof(debuginfod_set_progressfn) *set_progress;
    const LibraryFunction functions[] = {
        LIBRARY_FUNCTION(begin, debuginfod_begin),
        LIBRARY_FUNCTION(set_progress, debuginfod_set_progressfn),
        LIBRARY_FUNCTION(fetcher->end, debuginfod_end),
        LIBRARY_FUNCTION(fetcher->find[FETCH_DEBUG_FILE], debuginfod_find_debuginfo),
        LIBRARY_FUNCTION(fetcher->find[FETCH_BINARY], debuginfod_find_executable),
        {0},
    };
    Error *error = library_load(DEBUGINFOD_SONAME, functions, "install libdebuginfod1");
    fetcher->client = error ? NULL : begin();
    error_free(error);
    if (!fetcher->client)
        return false;
    set_progress(fetcher->client, on_progress);
    return true;
}

Error *fetcher_check_library(void)
{
    Fetcher fetcher = {0};
    if (!connect_library(&fetcher))
        return error_new("%s cannot be loaded; install libdebuginfod1", DEBUGINFOD_SONAME);
    fetcher.end(fetcher.client);
    return NULL;
}

// Where libdebuginfod will keep its files.
static Error *name_cache(char **path)
{
    const char *own = getenv("DEBUGINFOD_CACHE_PATH"), *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME") ?: "/";
    if (own)
        return memory_format(path, "%s", own);
    TRY(memory_format(path, "%s/.debuginfod_client_cache", home));
    if (access(*path, F_OK) == 0)
        return NULL;
    free(TAKE(*path));
    return memory_format(path, base ? "%s/debuginfod_client" : "%s/.cache/debuginfod_client",
                         base ?: home);
}

// The library believes what it finds there, and follows links to write and to delete.
static Error *check_cache(void)
{
    if (geteuid() != 0)
        return NULL;
    AUTO_FREE char *path = NULL;
    TRY(name_cache(&path));
    AUTO_CLOSE int folder = -1;
    return error_advise(error_wrap(folder_open(path, FOLDER_MAKE | FOLDER_PRIVATE, &folder),
                                   "debuginfod was not asked, as root cannot use %s", path),
                        "set DEBUGINFOD_CACHE_PATH to a folder of root's own");
}

static char *download(Fetcher *fetcher, FetchKind kind, const BuildId *id, const char *name)
{
    Error *error = fetcher->client ? NULL : check_cache();
    if (!error && !fetcher->client && !connect_library(fetcher))
        error = error_new("DEBUGINFOD_URLS is set, but %s cannot be loaded; install "
                          "libdebuginfod1, or add --no-debuginfod",
                          DEBUGINFOD_SONAME);
    if (error) {
        snprintf(fetcher->failure, sizeof fetcher->failure, "%s", error_message(error));
        error_free(error);
        return NULL;
    }
    snprintf(fetcher->activity, sizeof fetcher->activity, "asking debuginfod for %s", name);
    fetcher->last_news = clock_ns(CLOCK_MONOTONIC);
    fetching = fetcher;
    char *path = NULL;
    int result = fetcher->find[kind](fetcher->client, id->bytes, id->size, &path);
    if (result >= 0) {
        close(result);
        return path;
    }
    if (fetcher->timed_out || result != -ENOENT)
        snprintf(fetcher->failure, sizeof fetcher->failure,
                 "debuginfod %s%s, and was asked no more; check DEBUGINFOD_URLS, raise "
                 "DEBUGINFOD_TIMEOUT, or add --no-debuginfod",
                 fetcher->timed_out || result == -ETIME ? "timed out" : "failed: ",
                 fetcher->timed_out || result == -ETIME ? "" : strerror(-result));
    return NULL;
}

char *fetcher_fetch(Fetcher *fetcher, FetchKind kind, const BuildId *id, const char *name)
{
    if (!fetcher || !id->size)
        return NULL;
    pthread_mutex_lock(&fetcher->lock);
    char *path = *fetcher->failure ? NULL : download(fetcher, kind, id, name);
    pthread_mutex_unlock(&fetcher->lock);
    return path;
}
