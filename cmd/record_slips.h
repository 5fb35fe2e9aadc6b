// --heap and --syscalls need no value, so one that follows a space is taken for the command.
// `command` is the rest of the command line, with the words before it still in place.
#pragma once

#include "base/error.h"

// Before anything runs, since many values are programs too: file, sync, kill.
MUST_CHECK Error *record_slips_refuse(char **command);

// For a line that is valid as it stands, but whose next word is a program too.
void record_slips_warn(char **command);

// For a command that was not found. Takes `error`, and returns it or a better one.
MUST_CHECK Error *record_slips_explain(char **command, Error *error);
