// What main.c needs to know of a command. Each is defined in the file of its name.
#pragma once

#include "cmd/options.h"

enum {
    STATUS_FAILURE = 1,
    STATUS_USAGE = 2,
    STATUS_REGRESSION = 3,
    // As for env(1), to stay clear of the statuses of a command that dprof runs:
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

// The code of an Error that is the command line's fault, but is found only while running.
enum { ERROR_USAGE = -1 };

typedef struct {
    const char *name;
    const char *summary;     // one line, for the list of commands
    const char *arguments;   // for the usage line
    const char *description; // wrapped at 80 columns
    const char *examples;
    size_t least_arguments, most_arguments;
    bool runs_command; // options end at its first word, and failures have status 125
    OptionGroup groups[MOST_OPTION_GROUPS + 1];
    const void *defaults; // of the command's own options struct
    size_t options_size;
    // Sets the options that flags did not. Without it, their variables and defaults are read.
    Error *(*complete)(void *options, ParsedLine *line);
    // An error with *status left at 0 gets the usual status for a failure, or for ERROR_USAGE.
    Error *(*run)(void *options, char **arguments, int *status);
    void (*release)(void *options); // may be NULL
} Command;

extern const Command record_command, report_command, graph_command, flame_command,
    export_pprof_command, export_command, info_command, diff_command, annotate_command, tui_command,
    pack_command, snapshot_command, top_command, replay_command, serve_command, agent_command,
    upload_command, doctor_command;
