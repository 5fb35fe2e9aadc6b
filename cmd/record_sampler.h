// The choice of sampler, for the commands that record.
#pragma once

#include "capture/recorder.h"
#include "cmd/options.h"

enum { MOST_HZ = 100000, DEFAULT_HEAP_INTERVAL = 512 << 10, LONGEST_HEAP_INTERVAL = 1 << 30 };

// For the uint64_t of --heap[=BYTES].
OptionParser record_sampler_parse_heap;

// Whether the event may be added to the `count` that are chosen already.
MUST_CHECK Error *record_sampler_admit_event(const EventSpec *event, const EventSpec *chosen,
                                             size_t count);

// Their fields are in RecordOptions.
extern const Option record_sampler_options[];

// As recorder_create, after choosing the sampler. Unless `is_quiet`, it tells of a fallback.
MUST_CHECK Error *record_sampler_create(RecordOptions *options, bool is_quiet, Recorder **recorder);
