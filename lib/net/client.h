// An HTTP and HTTPS client, of bytes only. libcurl is loaded on first use. Certificates are always
// verified, against the system's authorities or those in $SSL_CERT_FILE.
#pragma once

#include "base/buffer.h"

// `expected` is 0 while the body's size is unknown. Called about once a second at the least.
typedef void HttpProgress(void *context, uint64_t received, uint64_t expected);

typedef struct {
    const char *url;
    const char *unix_socket;    // connect there, and not to the URL's host; may be NULL
    const char *const *headers; // "Name: value", up to a NULL; may be NULL
    bool is_post, ignores_proxies;
    Bytes body;
    uint64_t timeout_ns;    // for the whole exchange; 0 for none
    uint64_t largest_body;  // of the reply
    HttpProgress *progress; // may be NULL
    void *progress_context;
} HttpQuery;

// Zeroed is empty.
typedef struct {
    long status;
    Buffer headers; // each ends in a NUL
    Buffer body;
} HttpReply;

void http_reply_free(HttpReply *reply);

// Any status is a success. A GET follows redirects, but never from HTTPS to HTTP. The error does
// not repeat the URL; its code is ETIMEDOUT for a time-out and EFBIG for too large a body. Even
// then the reply has its status, if that arrived.
MUST_CHECK Error *http_send(const HttpQuery *query, HttpReply *reply);

// Loads libcurl, and sends nothing.
MUST_CHECK Error *http_check_library(void);

// It is printable ASCII without spaces, and so cannot break a header or the request's line.
bool http_is_word(const char *text);

// The value, or NULL.
const char *http_header(const HttpReply *reply, const char *name);

// The wait in ns that Retry-After asks for, in seconds or by a date, up to a day; or 0.
uint64_t http_retry_after(const HttpReply *reply);
