// What `agent` does before its work: read the configuration file and the variables,
// open the log, and show the outcome.
#pragma once

#include "cmd/agent/log.h"

typedef struct {
    LogOptions log;
    const char *file;
    bool shows_config;
    bool only_shows;        // and then nothing may be recorded or sent
    const ParsedLine *line; // set by setup_complete
} SetupOptions;

// For a SetupOptions. The command takes log_options too.
extern const Option setup_options[];

// For Command.complete. Logs whatever was ignored or is not honoured.
MUST_CHECK Error *setup_complete(SetupOptions *setup, ParsedLine *line);

// Prints each option with its value and origin, and then `outcome`, which is lines of text.
void setup_show(const SetupOptions *setup, const char *outcome);
