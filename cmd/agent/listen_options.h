// What --listen asks for.
#pragma once

#include "cmd/options.h"

// Without an address, there is no listener.
typedef struct {
    const char *address, *token;
    uint64_t windows; // how many the web view shows
} ListenOptions;

// For a ListenOptions.
extern const Option listen_options[];
