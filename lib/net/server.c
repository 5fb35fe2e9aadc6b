#include "net/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/file.h"
#include "base/library.h"
#include "base/sha256.h"
#include "base/text.h"
#include "base/units.h"
#include "net/listener.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define EMPTY_POLICY "default-src 'none'; frame-ancestors 'none'"

enum {
    TOKEN_BYTES = 16,
    TOKEN_LENGTH = 2 * TOKEN_BYTES,
    IDLE_SECONDS = 30,
    CONNECTION_MEMORY = 128 << 10, // bounds the URL and the headers
};

static const char *const safety_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
};

struct Server {
    ServerOptions options;
    Listener listener;
    char token[TOKEN_LENGTH + 1];
    char *url;
    atomic_uint exchanges;
    struct MHD_Daemon *daemon;
    typeof(MHD_start_daemon) *start;
    typeof(MHD_stop_daemon) *stop;
    typeof(MHD_lookup_connection_value) *find_value;
    typeof(MHD_get_connection_values) *each_value;
    typeof(MHD_get_connection_info) *describe;
    typeof(MHD_basic_auth_get_username_password) *find_user;
    typeof(MHD_free) *release;
    typeof(MHD_create_response_from_buffer_with_free_callback) *new_response;
    typeof(MHD_add_response_header) *add_header;
    typeof(MHD_queue_response) *queue;
    typeof(MHD_destroy_response) *release_response;
};

// One request, from its headers to its end.
typedef struct {
    HttpRequest request;
    Buffer body;
} Exchange;

const char *http_parameter(const HttpRequest *request, const char *name)
{
    VECTOR_EACH (parameter, &request->parameters)
        if (strcmp(parameter->name, name) == 0)
            return parameter->value;
    return NULL;
}

bool http_is_abandoned(const HttpRequest *request)
{
    return poll(&(struct pollfd){request->socket, POLLRDHUP, 0}, 1, 0) > 0;
}

static void response_free(HttpResponse *response)
{
    buffer_free(&response->location);
    buffer_free(&response->policy);
    buffer_free(&response->body);
}

// Takes the body.
static enum MHD_Result send_response(const Server *server, struct MHD_Connection *connection,
                                     HttpResponse *response)
{
    struct MHD_Response *reply =
        server->new_response(buffer_size(&response->body), response->body.bytes.items, free);
    if (!reply)
        return MHD_NO;
    response->body = (Buffer){0};
    bool is_whole = server->add_header(reply, "Content-Type", response->type);
    for (size_t i = 0; i < COUNT_OF(safety_headers); i++)
        is_whole &= server->add_header(reply, safety_headers[i][0], safety_headers[i][1]);
    is_whole &= server->add_header(reply, "Content-Security-Policy",
                                   buffer_size(&response->policy) ? buffer_text(&response->policy)
                                                                  : EMPTY_POLICY);
    if (buffer_size(&response->location))
        is_whole &= server->add_header(reply, "Location", buffer_text(&response->location));
    if (response->disposition)
        is_whole &= server->add_header(reply, "Content-Disposition", response->disposition);
    if (response->status >= HTTP_BAD_REQUEST && server->options.error_mark)
        is_whole &= server->add_header(reply, server->options.error_mark, "1");
    if (response->status == HTTP_UNAUTHORIZED)
        is_whole &= server->add_header(reply, "WWW-Authenticate", "Basic realm=\"dprof\"");
    if (response->status == HTTP_BAD_METHOD)
        is_whole &= server->add_header(
            reply, "Allow", server->options.largest_body ? "GET, HEAD, POST" : "GET, HEAD");
    enum MHD_Result result = is_whole ? server->queue(connection, response->status, reply) : MHD_NO;
    server->release_response(reply);
    return result;
}

static enum MHD_Result refuse(const Server *server, struct MHD_Connection *connection,
                              HttpStatus status, const char *message)
{
    SCOPED(response_free) HttpResponse response = {status, PLAIN_TEXT};
    text_escape(&response.body, message);
    buffer_put_text(&response.body, "\n");
    return send_response(server, connection, &response);
}

// Digests are compared, so that the time tells nothing of how much of the guess is right.
static bool is_secret(const char *guess, size_t size, const char *secret)
{
    Sha256 given = sha256((Bytes){(const uint8_t *)guess, size});
    Sha256 wanted = sha256((Bytes){(const uint8_t *)secret, strlen(secret)});
    return memcmp(given.bytes, wanted.bytes, sizeof given.bytes) == 0;
}

static bool starts_with_token(const Server *server, const char *path)
{
    return is_secret(path, strcspn(path, "/"), server->token);
}

static bool brings_password(const Server *server, struct MHD_Connection *connection)
{
    static const char bearer[] = "Bearer ";
    const char *wanted = server->options.password;
    const char *header = server->find_value(connection, MHD_HEADER_KIND, "Authorization");
    if (header && strncasecmp(header, bearer, strlen(bearer)) == 0)
        return is_secret(header + strlen(bearer), strlen(header) - strlen(bearer), wanted);
    char *password = NULL, *user = server->find_user(connection, &password);
    bool is_right = password && is_secret(password, strlen(password), wanted);
    server->release(user);
    server->release(password);
    return is_right;
}

// Judges a request by its headers, so that a refused body is never read.
static enum MHD_Result admit(Server *server, struct MHD_Connection *connection, const char *url,
                             const char *method, void **state)
{
    // A browser gives a password only to the name that it was typed for, never to a stranger's.
    if (!server->options.password &&
        !listener_answers_to(&server->listener,
                             server->find_value(connection, MHD_HEADER_KIND, "Host")))
        return refuse(server, connection, HTTP_FORBIDDEN,
                      server->options.wrong_name
                          ?: "this server does not answer to that name; use its address, or "
                             "localhost");
    if (*url != '/' || (server->options.has_token && !starts_with_token(server, url + 1)))
        return refuse(server, connection, HTTP_FORBIDDEN,
                      "the URL's token is missing or wrong; use the whole URL that dprof printed, "
                      "which is new each time that it starts");
    if (server->options.password && !brings_password(server, connection))
        return refuse(server, connection, HTTP_UNAUTHORIZED,
                      "the token is missing or wrong; it is the password, with any user");
    bool is_post = server->options.largest_body && strcmp(method, "POST") == 0;
    if (!is_post && strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(server, connection, HTTP_BAD_METHOD, "that method is not served; use GET");
    const char *length = server->find_value(connection, MHD_HEADER_KIND, "Content-Length");
    if (length && strtoull(length, NULL, 10) > server->options.largest_body)
        return refuse(server, connection, HTTP_TOO_LARGE, "the request's body is too large");
    Exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return MHD_NO;
    exchange->request.is_post = is_post;
    *state = exchange;
    server->exchanges++;
    return MHD_YES;
}

static enum MHD_Result keep_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    HttpRequest *request = context;
    // There is room for all.
    request->parameters.items[request->parameters.count++] =
        (HttpParameter){name, value ? value : ""};
    return MHD_YES;
}

static Error *handle(const Server *server, struct MHD_Connection *connection, const char *url,
                     Exchange *exchange, HttpResponse *response)
{
    const char *path = server->options.has_token ? url + 1 + TOKEN_LENGTH : url;
    if (!*path) { // relative URLs need the slash
        response->status = HTTP_FOUND;
        buffer_put_text(&response->location, strchr(server->url + strlen("http://"), '/'));
        return buffer_check(&response->location);
    }
    HttpRequest *request = &exchange->request;
    int count = server->each_value(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    TRY(vector_reserve(&request->parameters, (size_t)LARGER(count, 0)));
    server->each_value(connection, MHD_GET_ARGUMENT_KIND, keep_parameter, request);
    TRY(buffer_check(&exchange->body));
    request->path = path + 1;
    request->body = buffer_bytes(&exchange->body);
    request->socket = server->describe(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    TRY(server->options.handle(server->options.context, request, response));
    TRY(buffer_check(&response->location));
    TRY(buffer_check(&response->policy));
    return buffer_check(&response->body);
}

// Called for the headers, for each piece of the body, and at its end.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state)
{
    Server *server = context;
    Exchange *exchange = *state;
    if (!exchange)
        return admit(server, connection, url, method, state);
    if (*piece_size) {
        // A chunked body states no length, and nothing can be answered in the middle of one.
        if (*piece_size > server->options.largest_body - buffer_size(&exchange->body))
            return MHD_NO;
        buffer_put(&exchange->body, piece, *piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    SCOPED(response_free) HttpResponse response = {HTTP_OK, PLAIN_TEXT};
    Error *error = handle(server, connection, url, exchange, &response);
    if (!error)
        return send_response(server, connection, &response);
    HttpStatus status = error_code(error) == ENOENT   ? HTTP_NOT_FOUND
                        : error_code(error) == EINVAL ? HTTP_BAD_REQUEST
                        : error_code(error) == EBUSY  ? HTTP_BUSY
                                                      : HTTP_FAILURE;
    enum MHD_Result result = refuse(server, connection, status, error_message(error));
    error_free(error);
    return result;
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    Exchange *exchange = TAKE(*state);
    if (!exchange)
        return;
    vector_free(&exchange->request.parameters);
    buffer_free(&exchange->body);
    free(exchange);
    ((Server *)context)->exchanges--;
}

static Error *load_library(Server *server)
{
    const LibraryFunction functions[] = {
        LIBRARY_FUNCTION(server->start, MHD_start_daemon),
        LIBRARY_FUNCTION(server->stop, MHD_stop_daemon),
        LIBRARY_FUNCTION(server->find_value, MHD_lookup_connection_value),
        LIBRARY_FUNCTION(server->each_value, MHD_get_connection_values),
        LIBRARY_FUNCTION(server->describe, MHD_get_connection_info),
        LIBRARY_FUNCTION(server->find_user, MHD_basic_auth_get_username_password),
        LIBRARY_FUNCTION(server->release, MHD_free),
        LIBRARY_FUNCTION(server->new_response, MHD_create_response_from_buffer_with_free_callback),
        LIBRARY_FUNCTION(server->add_header, MHD_add_response_header),
        LIBRARY_FUNCTION(server->queue, MHD_queue_response),
        LIBRARY_FUNCTION(server->release_response, MHD_destroy_response),
        {0},
    };
    return library_load("libmicrohttpd.so.12", functions, "install libmicrohttpd12 to serve HTTP");
}

Error *server_check_library(void)
{
    return load_library(&(Server){0});
}

static Error *make_token(Server *server)
{
    uint8_t secret[TOKEN_BYTES];
    if (TEMP_FAILURE_RETRY(getrandom(secret, sizeof secret, 0)) != sizeof secret)
        return error_from_errno(errno, "cannot get random bytes for the token");
    for (size_t i = 0; i < sizeof secret; i++)
        snprintf(server->token + 2 * i, sizeof "00", "%02x", secret[i]);
    return NULL;
}

Error *server_open(const ServerOptions *options, Server **result)
{
    SCOPED(server_release) Server *server = NULL;
    TRY(ALLOCATE(&server, 1));
    server->options = *options;
    TRY(listener_open(options->address, &server->listener));
    TRY(load_library(server));
    if (options->has_token)
        TRY(make_token(server));
    TRY(memory_format(&server->url, "http://%s:%u/%s%s", server->listener.host,
                      server->listener.port, server->token, options->has_token ? "/" : ""));
    *result = TAKE(server);
    return NULL;
}

Error *server_start(Server *server)
{
    struct MHD_OptionItem settings[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener.fd},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_end, server},
        {MHD_OPTION_END},
    };
    server->daemon =
        server->start(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0,
                      NULL, NULL, on_request, server, MHD_OPTION_ARRAY, settings, MHD_OPTION_END);
    server->listener.fd = -1; // the library closes it, even when it fails
    return server->daemon ? NULL
                          : error_new("libmicrohttpd could not start; check the limits on threads "
                                      "and open files");
}

bool server_drain(Server *server, uint64_t patience)
{
    enum { PAUSE_MS = 5 };
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience;
    while (server->exchanges && clock_ns(CLOCK_MONOTONIC) < deadline)
        poll(NULL, 0, PAUSE_MS);
    return !server->exchanges;
}

void server_release(Server **pointer)
{
    Server *server = TAKE(*pointer);
    if (!server)
        return;
    if (server->daemon)
        server->stop(server->daemon);
    file_close(&server->listener.fd);
    free(server->url);
    free(server);
}

const char *server_url(const Server *server)
{
    return server->url;
}

bool server_is_loopback(const Server *server)
{
    return server->listener.is_loopback;
}
