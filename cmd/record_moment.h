// The options of `record` that choose the moment, and what it says of them.
#pragma once

#include "capture/recorder.h"
#include "cmd/options.h"

// Their struct is RecordOptions.
extern const Option record_moment_options[];

MUST_CHECK Error *record_moment_settle(const RecordOptions *options);

// Parses the length of a stretch to keep, into a uint64_t.
OptionParser option_stretch;

void record_moment_summarize(const RecordOptions *options, const RecordProgress *result);
