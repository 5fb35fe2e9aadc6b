// What `record` says of a recording: on the status line while it runs, and at its end.
#pragma once

#include "capture/recorder.h"

// For recorder_run. `line` is a StatusLine, or NULL to show nothing.
void record_summary_show_status(void *line, const RecordProgress *progress);

void record_summary_print(const RecordOptions *options, const RecordProgress *result);
