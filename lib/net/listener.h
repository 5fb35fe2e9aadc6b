// A listening TCP socket, and the names by which clients may call it.
#pragma once

#include <netdb.h>

#include "base/error.h"

typedef struct {
    int fd;
    bool is_loopback;
    char host[NI_MAXHOST]; // for a URL: an address with any brackets, or on all of them a name
    char given_name[NI_MAXHOST];
    unsigned port;
} Listener;

// `address` is HOST:PORT, [IPV6]:PORT, HOST or PORT. The host defaults to loopback, and the port to
// a free one. A malformed address is EINVAL.
MUST_CHECK Error *listener_open(const char *address, Listener *listener);

// Only whether it is well formed.
MUST_CHECK Error *listener_check_address(const char *address);

// Judges a Host header. Any other name may be a stranger's, made to resolve to this machine so that
// the stranger's page can read the answers. The port is free, since tunnels change it.
bool listener_answers_to(const Listener *listener, const char *host_header);
