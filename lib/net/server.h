// An HTTP server that knows only bytes. Each connection has a thread, so a handler may block, and
// must expect to run beside others. libmicrohttpd is loaded when a server is opened.
#pragma once

#include "base/buffer.h"

typedef struct Server Server;

typedef enum {
    HTTP_OK = 200,
    HTTP_FOUND = 302,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_TOO_LARGE = 413,
    HTTP_FAILURE = 500,
    HTTP_BUSY = 503,
} HttpStatus;

typedef struct {
    const char *name, *value; // decoded, and never NULL
} HttpParameter;

typedef struct {
    const char *path; // decoded, after any token, without its first slash
    VECTOR(HttpParameter) parameters;
    bool is_post; // or else GET; the server makes HEAD out of that
    Bytes body;
    int socket; // only to poll for POLLRDHUP: the client has hung up, or the server is released
} HttpRequest;

// It starts as an empty 200 in plain text. The texts must outlive the server.
typedef struct {
    HttpStatus status;
    const char *type;
    const char *disposition; // may be NULL
    Buffer location;
    Buffer policy; // for Content-Security-Policy; empty allows nothing
    Buffer body;
} HttpResponse;

// An error's message becomes the response: 404 for ENOENT, 400 for EINVAL, 503 for EBUSY, and
// otherwise 500.
typedef Error *HttpHandler(void *context, const HttpRequest *request, HttpResponse *response);

typedef struct {
    const char *address;  // as for listener_open
    bool has_token;       // every path must start with a secret, which only server_url tells
    const char *password; // which requests must bring, with any user or as a bearer token; or NULL
    const char *wrong_name; // the refusal of a Host, if there is no password; may be NULL
    const char *error_mark; // a header that is set to 1 on every error; may be NULL
    size_t largest_body;    // 0 refuses POST
    HttpHandler *handle;
    void *context;
} ServerOptions;

enum { MOST_CONNECTIONS = 64 };

// Loads libmicrohttpd, and listens nowhere.
MUST_CHECK Error *server_check_library(void);

// Takes the address. Clients wait until server_start.
MUST_CHECK Error *server_open(const ServerOptions *options, Server **server);

// Its threads inherit the caller's mask of signals.
MUST_CHECK Error *server_start(Server *server);

// Waits until every request that has come is answered, or for so many ns. False in that case.
bool server_drain(Server *server, uint64_t patience);

// Waits for the handlers that are running.
void server_release(Server **pointer);

// It ends in a slash.
const char *server_url(const Server *server);
bool server_is_loopback(const Server *server);

bool http_is_abandoned(const HttpRequest *request);

// The first value of that name, or NULL.
const char *http_parameter(const HttpRequest *request, const char *name);
