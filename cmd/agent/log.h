// The log of `agent` and `upload`. Each line is one write, so that processes can share it.
#pragma once

#include "cmd/options.h"

// From the most talkative.
typedef enum { LEVEL_DEBUG, LEVEL_INFO, LEVEL_NOTICE, LEVEL_WARNING, LEVEL_ERROR } LogLevel;

typedef struct {
    LogLevel level;   // the lowest that is written
    const char *mode; // stdout, stderr, syslog, disabled or a file's path
} LogOptions;

// For a LogOptions.
extern const Option log_options[];

// Until this is called, warnings and errors go to stderr, as they do after a failure. Children
// inherit the log, but not across exec.
MUST_CHECK Error *log_open(const LogOptions *options);

// The one descriptor that a child must keep open in order to log, or -1.
int log_descriptor(void);

// The text is escaped, and secrets in it are masked. A log that is full or closed loses the line,
// and neither blocks nor raises SIGPIPE.
PRINTF_LIKE(2) void log_message(LogLevel level, const char *format, ...);

// Logs the error and frees it. Says whether there was one.
bool log_failure(LogLevel level, Error *error);
