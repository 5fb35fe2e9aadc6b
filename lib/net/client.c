#include "net/client.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <errno.h>
#include <strings.h>

#include "base/library.h"
#include "base/units.h"
#include "net/url.h"

enum { MOST_REDIRECTS = 10, LARGEST_HEADERS = 1 << 20, LONGEST_CONNECT_MS = 30000 };

typedef struct {
    typeof(curl_easy_init) *init;
    typeof(curl_easy_setopt) *set;
    typeof(curl_easy_perform) *perform;
    typeof(curl_easy_getinfo) *get;
    typeof(curl_easy_cleanup) *cleanup;
    typeof(curl_easy_strerror) *describe;
    typeof(curl_slist_append) *append;
    typeof(curl_slist_free_all) *free_list;
    CURL *handle;
    struct curl_slist *headers;
    char failure[CURL_ERROR_SIZE];
    const HttpQuery *query;
    HttpReply *reply;
    bool is_too_large;
} Exchange;

void http_reply_free(HttpReply *reply)
{
    buffer_free(&reply->headers);
    buffer_free(&reply->body);
}

bool http_is_word(const char *text)
{
    while (*text > ' ' && *text <= '~')
        text++;
    return !*text;
}

const char *http_header(const HttpReply *reply, const char *name)
{
    Bytes headers = buffer_bytes(&reply->headers);
    for (size_t at = 0, size = strlen(name); at < headers.size;) {
        const char *line = (const char *)headers.data + at;
        if (strncasecmp(line, name, size) == 0 && line[size] == ':')
            return line + size + 1 + strspn(line + size + 1, " \t");
        at += strlen(line) + 1;
    }
    return NULL;
}

// 0 if the header is missing or malformed.
static time_t header_time(const HttpReply *reply, const char *name)
{
    const char *text = http_header(reply, name);
    struct tm parts = {0};
    return text && strptime(text, "%a, %d %b %Y %T GMT", &parts) ? timegm(&parts) : 0;
}

uint64_t http_retry_after(const HttpReply *reply)
{
    enum { DAY = 24 * 60 * 60 };
    const char *text = http_header(reply, "Retry-After");
    long long seconds = text ? strtoll(text, NULL, 10) : 0;
    // The server's own date, where it gives one, cancels any difference between the clocks.
    time_t until = header_time(reply, "Retry-After"), now = header_time(reply, "Date");
    if (until)
        seconds = until - (now ? now : time(NULL));
    return seconds > 0 ? (uint64_t)SMALLER(seconds, DAY) * NS_PER_SECOND : 0;
}

static void exchange_free(Exchange *exchange)
{
    if (exchange->handle)
        exchange->cleanup(exchange->handle);
    if (exchange->headers)
        exchange->free_list(exchange->headers);
}

static Error *load_curl(Exchange *exchange)
{
    const LibraryFunction functions[] = {
        LIBRARY_FUNCTION(exchange->init, curl_easy_init),
        LIBRARY_FUNCTION(exchange->set, curl_easy_setopt),
        LIBRARY_FUNCTION(exchange->perform, curl_easy_perform),
        LIBRARY_FUNCTION(exchange->get, curl_easy_getinfo),
        LIBRARY_FUNCTION(exchange->cleanup, curl_easy_cleanup),
        LIBRARY_FUNCTION(exchange->describe, curl_easy_strerror),
        LIBRARY_FUNCTION(exchange->append, curl_slist_append),
        LIBRARY_FUNCTION(exchange->free_list, curl_slist_free_all),
        {0},
    };
    TRY(library_load("libcurl.so.4", functions, "install libcurl4 to use URLs"));
    return (exchange->handle = exchange->init()) ? NULL : error_no_memory();
}

Error *http_check_library(void)
{
    SCOPED(exchange_free) Exchange exchange = {0};
    return load_curl(&exchange);
}

static size_t take_body(char *data, size_t one, size_t size, void *context)
{
    Exchange *exchange = context;
    Buffer *body = &exchange->reply->body;
    exchange->is_too_large = buffer_size(body) + size > exchange->query->largest_body;
    if (!exchange->is_too_large)
        buffer_put(body, data, size);
    return exchange->is_too_large || body->failed ? 0 : size;
}

static size_t take_header(char *line, size_t one, size_t size, void *context)
{
    Buffer *headers = &((Exchange *)context)->reply->headers;
    if (size > strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0)
        buffer_clear(headers); // those were of a redirect
    size_t length = size;
    while (length && (line[length - 1] == '\r' || line[length - 1] == '\n'))
        length--;
    buffer_put(headers, line, length);
    buffer_put(headers, "", 1);
    return headers->failed || buffer_size(headers) > LARGEST_HEADERS ? 0 : size;
}

static int tell_progress(void *context, curl_off_t expected, curl_off_t received,
                         curl_off_t to_send, curl_off_t sent)
{
    const HttpQuery *query = ((Exchange *)context)->query;
    if (query->progress)
        query->progress(query->progress_context, (uint64_t)received, (uint64_t)expected);
    return 0;
}

static Error *set_route(Exchange *exchange)
{
    const HttpQuery *query = exchange->query;
    CURL *handle = exchange->handle;
    bool is_secure = strncasecmp(query->url, "https:", strlen("https:")) == 0;
    if (exchange->set(handle, CURLOPT_PROTOCOLS_STR, "http,https") ||
        exchange->set(handle, CURLOPT_REDIR_PROTOCOLS_STR, is_secure ? "https" : "http,https"))
        return error_new("this libcurl is too old; install version 7.85 or later");
    exchange->set(handle, CURLOPT_URL, query->url);
    exchange->set(handle, CURLOPT_UNIX_SOCKET_PATH, query->unix_socket);
    exchange->set(handle, CURLOPT_FOLLOWLOCATION, (long)!query->is_post);
    exchange->set(handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    // A proxy would take these for its own machine.
    if (query->ignores_proxies || query->unix_socket || url_is_loopback(query->url))
        exchange->set(handle, CURLOPT_PROXY, "");
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        exchange->set(handle, CURLOPT_CAINFO, authorities);
    exchange->set(handle, CURLOPT_NOSIGNAL, 1L);
    exchange->set(handle, CURLOPT_TIMEOUT_MS, (long)(query->timeout_ns / NS_PER_MS));
    exchange->set(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)LONGEST_CONNECT_MS);
    return NULL;
}

static Error *set_contents(Exchange *exchange)
{
    const HttpQuery *query = exchange->query;
    CURL *handle = exchange->handle;
    for (const char *const *header = query->headers; header && *header; header++) {
        if (strpbrk(*header, "\r\n"))
            return error_new("a header has a line break in it; remove that");
        struct curl_slist *longer = exchange->append(exchange->headers, *header);
        if (!longer)
            return error_no_memory();
        exchange->headers = longer;
    }
    exchange->set(handle, CURLOPT_HTTPHEADER, exchange->headers);
    exchange->set(handle, CURLOPT_USERAGENT, "dprof/" DPROF_VERSION);
    if (query->is_post) {
        exchange->set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)query->body.size);
        exchange->set(handle, CURLOPT_POSTFIELDS,
                      query->body.size ? (const char *)query->body.data : "");
    }
    exchange->set(handle, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)query->largest_body);
    exchange->set(handle, CURLOPT_WRITEFUNCTION, take_body);
    exchange->set(handle, CURLOPT_WRITEDATA, exchange);
    exchange->set(handle, CURLOPT_HEADERFUNCTION, take_header);
    exchange->set(handle, CURLOPT_HEADERDATA, exchange);
    exchange->set(handle, CURLOPT_XFERINFOFUNCTION, tell_progress);
    exchange->set(handle, CURLOPT_XFERINFODATA, exchange);
    exchange->set(handle, CURLOPT_NOPROGRESS, 0L);
    exchange->set(handle, CURLOPT_ERRORBUFFER, exchange->failure);
    return NULL;
}

static Error *explain(const Exchange *exchange, CURLcode code)
{
    if (exchange->is_too_large || code == CURLE_FILESIZE_EXCEEDED)
        return error_with_code(
            EFBIG, "the reply is larger than the limit of %s; ask for less",
            units_format(UNIT_BYTES, (int64_t)exchange->query->largest_body).text);
    const char *cause = *exchange->failure ? exchange->failure : exchange->describe(code);
    // libcurl would blame the URL's host, which it never tried.
    if (code == CURLE_COULDNT_CONNECT && exchange->query->unix_socket)
        return error_new("nothing accepts connections on that socket; check its path and its "
                         "permissions, and that the server is running");
    switch (code) {
    case CURLE_URL_MALFORMAT:
        return error_new("the URL is malformed; write special characters as %%XX");
    case CURLE_OPERATION_TIMEDOUT:
        return error_with_code(ETIMEDOUT, "%s; check that the server answers", cause);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return error_new("%s; to trust a private authority, name its certificate in SSL_CERT_FILE",
                         cause);
    case CURLE_UNSUPPORTED_PROTOCOL:
        return error_new("%s; the server must speak HTTP, and not redirect to a weaker protocol",
                         cause);
    default:
        return error_new("%s; check the address, and that the server is running", cause);
    }
}

Error *http_send(const HttpQuery *query, HttpReply *reply)
{
    SCOPED(exchange_free) Exchange exchange = {.query = query, .reply = reply};
    TRY(load_curl(&exchange));
    TRY(set_route(&exchange));
    TRY(set_contents(&exchange));
    CURLcode code = exchange.perform(exchange.handle);
    TRY(buffer_check(&reply->headers));
    TRY(buffer_check(&reply->body));
    exchange.get(exchange.handle, CURLINFO_RESPONSE_CODE, &reply->status);
    return code == CURLE_OK ? NULL : explain(&exchange, code);
}
