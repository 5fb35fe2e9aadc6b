// When a metric's values arose, for the views that have an axis of time. A profile has this only if
// it was asked for, and never of its base.
#pragma once

#include <stdint.h>

typedef enum {
    TIMING_NONE,      // only the sums are known
    TIMING_MOMENTS,   // each value arose at its time
    TIMING_STRETCHES, // each is a duration that ends at its time
    TIMING_CHANGES,   // of a level, which is the sum of all up to a time
} Timing;

// In a timeline of steps, a value is the sum over the step that begins at its time.
typedef struct {
    uint64_t time; // from the start of the recording
    int64_t value;
    uint32_t sample; // the profile's
} TimedValue;

typedef enum {
    TIMES_UNWANTED,
    TIMES_IN_STEPS, // at most MOST_TIME_STEPS, so that memory does not grow with the recording
    TIMES_EXACT,
} TimeDetail;

enum { MOST_TIME_STEPS = 1024 };
