#include "formats/import/download.h"

#include <stdio.h>
#include <unistd.h>

#include "net/url.h"

enum {
    HTTP_OK = 200,
    USUAL_SECONDS = 30, // of a CPU profile
    MOST_SECONDS = 7 * 24 * 3600,
    PLAIN_TIMEOUT_S = 65,
    GRACE_S = 5,
    LONGEST_REASON = 200,
};

typedef struct {
    const ImportOptions *options;
    uint64_t start, seconds;
} Wait;

void download_free(Download *download)
{
    free(TAKE(download->url));
    buffer_free(&download->name);
    http_reply_free(&download->response);
}

bool download_is_meant(const char *path)
{
    if (url_is_http(path))
        return true;
    UrlParts parts = url_split(path);
    const char *port = parts.path;
    while (port > parts.host && port[-1] >= '0' && port[-1] <= '9')
        port--;
    // Without a path, "run:2" is more likely a file that was mistyped.
    return parts.credentials == path && port < parts.path && port > parts.host + 1 &&
           port[-1] == ':' && (*parts.path == '/' || url_is_loopback(path)) &&
           access(path, F_OK) != 0;
}

static Error *complete_url(const char *path, char **url)
{
    UrlParts parts = url_split(path);
    bool has_path = parts.query - parts.path > 1;
    return memory_format(url, "%s%.*s%s%s", url_is_http(path) ? "" : "http://",
                         (int)((has_path ? parts.query : parts.path) - path), path,
                         has_path ? "" : "/debug/pprof/profile", parts.query);
}

static uint64_t seconds_asked(const char *url)
{
    const char *value = url_parameter(url, "seconds");
    long seconds = value ? strtol(value, NULL, 10) : 0;
    return seconds > 0 ? (uint64_t)SMALLER(seconds, MOST_SECONDS) : 0;
}

static bool is_of_cpu(const char *url)
{
    static const char ending[] = "/pprof/profile";
    UrlParts parts = url_split(url);
    return (size_t)(parts.query - parts.path) >= strlen(ending) &&
           memcmp(parts.query - strlen(ending), ending, strlen(ending)) == 0;
}

static void show_wait(void *context, uint64_t received, uint64_t expected)
{
    const Wait *wait = context;
    const ImportOptions *options = wait->options;
    if (received || !wait->seconds) {
        options->progress(options->progress_context, "fetching the profile",
                          units_percent((int64_t)received, (int64_t)expected));
        return;
    }
    char activity[64];
    snprintf(activity, sizeof activity, "waiting while the server profiles for %u s",
             (unsigned)wait->seconds);
    uint64_t whole = wait->seconds * NS_PER_SECOND, spent = clock_ns(CLOCK_MONOTONIC) - wait->start;
    options->progress(options->progress_context, activity,
                      units_percent((int64_t)SMALLER(spent, whole), (int64_t)whole));
}

// Any other body may be a whole page, or repeat the request with its secrets.
static Error *explain_status(HttpReply *response)
{
    const char *type = http_header(response, "Content-Type");
    bool has_reason = http_header(response, "X-Go-Pprof") && type && strstr(type, "text/plain");
    const char *reason = has_reason ? buffer_text(&response->body) : "";
    size_t length = SMALLER(strcspn(reason, "\r\n"), LONGEST_REASON);
    long status = response->status;
    const char *remedy = status == 401 || status == 403 ? "give a user and password in the URL"
                         : status >= 500                ? "try again later"
                         : status == 404 ? "a Go service lists its profiles at /debug/pprof/"
                                         : "check the URL";
    return error_new("the server answered with status %ld%s%.*s; %s", status, length ? ": " : "",
                     (int)length, reason, remedy);
}

Error *download_run(Download *download, const char *path, const ImportOptions *options)
{
    static const char *const harmless[] = {"seconds", "gc", "debug", NULL};
    TRY(complete_url(path, &download->url));
    url_put_public(&download->name, download->url, harmless);
    TRY(buffer_check(&download->name));
    uint64_t seconds = seconds_asked(download->url);
    Wait wait = {options, clock_ns(CLOCK_MONOTONIC),
                 !seconds && is_of_cpu(download->url) ? USUAL_SECONDS : seconds};
    HttpQuery request = {
        download->url,
        .timeout_ns = seconds ? seconds * NS_PER_SECOND / 2 * 3 + GRACE_S * NS_PER_SECOND
                              : PLAIN_TIMEOUT_S * NS_PER_SECOND,
        .largest_body = IMPORT_LARGEST_SIZE,
        .progress = options->progress ? show_wait : NULL,
        .progress_context = &wait,
    };
    Error *error = http_send(&request, &download->response);
    if (!error && download->response.status != HTTP_OK)
        error = explain_status(&download->response);
    if (!error && !buffer_size(&download->response.body))
        error = error_new("the reply is empty; check the URL");
    return error_wrap(error, "cannot fetch %s", buffer_text(&download->name));
}
