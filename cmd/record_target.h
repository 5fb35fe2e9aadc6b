// The options of `record` that choose something running in place of a command.
#pragma once

#include "capture/recorder.h"
#include "cmd/options.h"

// For a RecordOptions.
extern const Option record_target_options[];

// For a Scope.
OptionParser record_target_parse_pids;

// Takes the command, if there is one, and checks that exactly one thing is to be recorded.
MUST_CHECK Error *record_target_settle(RecordOptions *options, char **arguments);
