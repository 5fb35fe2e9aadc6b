#include "cmd/agent/listen_view.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/site.h"
#include "formats/trace/folder.h"

#define PINS_FOLDER "windows/"

enum {
    MOST_BYTES = 8 << 20, // of the latest windows together
    MOST_PINS = 4,
    FIRST_LOOK_SECONDS = 2,
    SITE_IDLE_SECONDS = 15,
    PIN_IDLE_SECONDS = 3600,
};

// Zeroed is unused.
typedef struct {
    uint64_t id; // when the last window ended, in ms: no other run of the agent has the same
    FolderFiles windows;
    uint64_t used;
    bool was_shown;
} Pin;

struct WebView {
    Desk *desk;
    pthread_mutex_t lock; // of `latest`, so that adding a window waits for no reading
    FolderFiles latest;
    // The rest is for whoever has the desk's turn.
    Pin pins[MOST_PINS];
    Pin *shown; // the one that `site` is of
    InputOptions options;
    Site *site;
};

static void windows_free(FolderFiles *windows)
{
    VECTOR_EACH (window, windows)
        close(window->held_fd);
    vector_free(windows);
}

static void close_site(WebView *view)
{
    site_release(&view->site);
    input_options_release(&view->options);
    view->options = (InputOptions){0};
    view->shown = NULL;
}

static void unpin(WebView *view, Pin *pin)
{
    if (view->shown == pin)
        close_site(view);
    windows_free(&pin->windows);
    *pin = (Pin){0};
}

Error *web_view_open(Desk *desk, WebView **view)
{
    TRY(ALLOCATE(view, 1));
    **view = (WebView){desk, PTHREAD_MUTEX_INITIALIZER};
    return NULL;
}

void web_view_release(WebView **pointer)
{
    WebView *view = TAKE(*pointer);
    if (!view)
        return;
    for (size_t i = 0; i < MOST_PINS; i++)
        unpin(view, &view->pins[i]);
    windows_free(&view->latest);
    free(view);
}

static uint64_t size_of(const FolderFiles *windows)
{
    uint64_t size = 0;
    struct stat status;
    VECTOR_EACH (window, windows)
        size += fstat(window->held_fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    return size;
}

static FolderFile file_of(Window window, uint32_t recorder)
{
    FolderFile file = folder_file_for(window.start_unix_ns, window.end_unix_ns, recorder);
    file.held_fd = window.fd;
    return file;
}

Error *web_view_add(WebView *view, Window window, uint32_t recorder)
{
    FolderFiles *latest = &view->latest;
    pthread_mutex_lock(&view->lock);
    FolderFile file = file_of(window, recorder);
    // The clock was set back. On one timeline, the earlier windows would pass for the latest.
    if (latest->count && folder_file_goes_back(&file, vector_last(latest)))
        windows_free(latest);
    Error *error = vector_push(latest, file);
    if (error)
        close(window.fd);
    while (latest->count > 1 &&
           (latest->count > view->desk->config->listen.windows || size_of(latest) > MOST_BYTES)) {
        close(latest->items->held_fd);
        memmove(latest->items, latest->items + 1, --latest->count * sizeof *latest->items);
    }
    pthread_mutex_unlock(&view->lock);
    return error;
}

void web_view_tidy(WebView *view)
{
    if (pthread_mutex_trylock(&view->desk->turn) != 0)
        return;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (view->shown && now - view->shown->used > SITE_IDLE_SECONDS * NS_PER_SECOND)
        close_site(view);
    for (Pin *pin = view->pins; pin < view->pins + MOST_PINS; pin++)
        if (pin->id && now - pin->used > PIN_IDLE_SECONDS * NS_PER_SECOND)
            unpin(view, pin);
    malloc_trim(0); // responses are freed only once they are sent
    pthread_mutex_unlock(&view->desk->turn);
}

static Error *copy_windows(const FolderFiles *from, FolderFiles *to)
{
    TRY(vector_reserve(to, from->count));
    VECTOR_EACH (window, from) {
        FolderFile copy = *window;
        if ((copy.held_fd = fcntl(window->held_fd, F_DUPFD_CLOEXEC, 0)) < 0)
            return error_from_errno(errno, "cannot keep the windows for the page");
        to->items[to->count++] = copy;
    }
    return NULL;
}

typedef struct {
    WebView *view;
    const HttpRequest *request;
    HttpResponse *response;
    uint64_t id;         // of the pin that the path names, or 0
    const char *rest;    // of the path
    FolderFiles windows; // for a page: the latest
} Visit;

static Pin *find_pin(WebView *view, uint64_t id)
{
    for (Pin *pin = view->pins; id && pin < view->pins + MOST_PINS; pin++)
        if (pin->id == id)
            return pin;
    return NULL;
}

// Takes over the windows, unless they are pinned already.
static Pin *pin_windows(WebView *view, FolderFiles *windows)
{
    uint64_t id = vector_last(windows)->end / NS_PER_MS;
    Pin *pin = find_pin(view, id);
    if (!pin) {
        pin = view->pins;
        for (Pin *other = pin; other < view->pins + MOST_PINS; other++)
            pin = other->used < pin->used ? other : pin;
        unpin(view, pin);
        *pin = (Pin){id, *windows};
        *windows = (FolderFiles){0};
    }
    pin->used = clock_ns(CLOCK_MONOTONIC);
    return pin;
}

static Error *answer_from(Visit *visit, Pin *pin)
{
    WebView *view = visit->view;
    if (view->shown != pin) {
        close_site(view);
        view->options = DESK_INPUT("the agent's latest windows");
        view->options.replay.held_files = &pin->windows;
        TRY(site_open(&view->options, SYNTAX_ATT, &view->site));
        view->shown = pin;
    }
    Error *error = site_answer(view->site, visit->rest, visit->request, visit->response);
    pin->used = clock_ns(CLOCK_MONOTONIC);
    return error;
}

static Error *answer_data(void *context)
{
    Visit *visit = context;
    Pin *pin = find_pin(visit->view, visit->id);
    if (!pin)
        return error_with_code(ENOENT, "these windows are no longer kept; reload the page");
    return answer_from(visit, pin);
}

// A pin's page is shown once; after that, loading it leads on to any later windows.
static Error *answer_page(void *context)
{
    Visit *visit = context;
    Pin *pin = find_pin(visit->view, visit->id);
    if (!pin || pin->was_shown)
        pin = visit->windows.count ? pin_windows(visit->view, &visit->windows) : NULL;
    if (pin && pin->id == visit->id) {
        pin->was_shown = true;
        return answer_from(visit, pin);
    }
    // Relative, so that a proxy may mount all this under a path.
    visit->response->status = HTTP_FOUND;
    buffer_put_text(&visit->response->location, visit->id ? "../../" : "");
    if (pin)
        buffer_put_format(&visit->response->location, PINS_FOLDER "%" PRIu64 "/", pin->id);
    return NULL;
}

// Before the first window has ended, a short stretch stands in for it.
static Error *gather_windows(Visit *visit)
{
    WebView *view = visit->view;
    pthread_mutex_lock(&view->lock);
    Error *error = copy_windows(&view->latest, &visit->windows);
    pthread_mutex_unlock(&view->lock);
    if (error || visit->windows.count || visit->id)
        return error;
    TRY(vector_reserve(&visit->windows, 1));
    WorkerRequest wanted = {REQUEST_STRETCH, FIRST_LOOK_SECONDS * NS_PER_SECOND};
    Window window;
    TRY(desk_ask(view->desk, visit->request, wanted, &window));
    visit->windows.items[visit->windows.count++] = file_of(window, 0);
    return NULL;
}

static bool split_path(const char *path, Visit *visit)
{
    visit->rest = path;
    if (strncmp(path, PINS_FOLDER, strlen(PINS_FOLDER)) != 0)
        return !*path;
    char *end;
    visit->id = strtoull(path + strlen(PINS_FOLDER), &end, 10);
    visit->rest = end + (*end == '/');
    return visit->id && *end == '/';
}

Error *web_view_answer(WebView *view, const HttpRequest *request, HttpResponse *response)
{
    Visit visit = {view, request, response};
    if (!split_path(request->path, &visit))
        return error_with_code(ENOENT, "there is no such page; use / or /debug/pprof/");
    if (*visit.rest)
        return desk_work(view->desk, request, answer_data, &visit);
    Error *error = gather_windows(&visit);
    if (!error)
        error = desk_work(view->desk, request, answer_page, &visit);
    windows_free(&visit.windows);
    return error;
}
