// The parts of a URL, and a form of it that is safe to show.
#pragma once

#include "base/buffer.h"

// Each points into the text, and runs up to the next.
typedef struct {
    const char *credentials;             // after the scheme
    const char *host;                    // with the port
    const char *path, *query, *fragment; // with their '/', '?' and '#'
} UrlParts;

// It begins with http:// or https://.
bool url_is_http(const char *text);

UrlParts url_split(const char *url);
bool url_is_loopback(const char *url);

// Where the host's name ends: at the ':' before the port, or at the path if there is none.
const char *url_port(const UrlParts *parts);

// Appends the text as a parameter's value.
void url_put_encoded(Buffer *url, const char *text);

// What follows "name=" in the query, up to the end of the URL; or NULL.
const char *url_parameter(const char *url, const char *name);

// Leaves out the user and password, and the values of all parameters but the `harmless` ones, a
// list that ends in NULL.
void url_put_public(Buffer *text, const char *url, const char *const *harmless);
