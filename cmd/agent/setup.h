// What `agent` and `upload` do before their work: read the configuration file and the variables,
// open the log, and show the outcome.
#pragma once

#include "cmd/agent/log.h"

typedef struct {
    LogOptions log;
    const char *file;
    bool shows_config;
    bool only_shows;        // it was asked for by the flag, and then nothing may be sent
    const ParsedLine *line; // set by setup_complete
} SetupOptions;

// For a SetupOptions. The command takes log_options too.
extern const Option setup_options[];

// For Command.complete. Logs whatever was ignored or is not honoured.
MUST_CHECK Error *setup_complete(SetupOptions *setup, ParsedLine *line);

// Prints each option with its value and origin, and then `outcome`, which is lines of text.
void setup_show(const SetupOptions *setup, const char *outcome);
