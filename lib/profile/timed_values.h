// Keeps values by time as well as by stack, and makes each metric's timeline of them.
#pragma once

#include "profile/profile.h"

typedef enum { TIMED_SAMPLES, TIMED_HEAP, TIMED_SYSCALLS } TimedSource;

typedef struct {
    uint64_t time;
    uint32_t stack, thread; // a raw stack, and a thread of the profile
    uint32_t source;
    uint32_t detail; // by source: the metric, the HeapMetric of the bytes, or the raw function
} TimedKey;

enum { TIMED_FIGURES = 3 };

typedef struct {
    TimedKey key;
    int64_t figures[TIMED_FIGURES]; // a weight and a count; bytes and parts; the SyscallFigures
} TimedSum;

// Zeroed keeps nothing.
typedef struct {
    TimeDetail detail;
    uint64_t origin; // where the first step begins
    uint64_t step;   // it doubles as time goes on
    TABLE(TimedSum) sums;
} TimedValues;

void timed_values_start(TimedValues *timed, TimeDetail detail, uint64_t origin);

MUST_CHECK Error *timed_values_add(TimedValues *timed, TimedSum sum);

// A duration from `start` to the key's time, which is shared out among the steps that it covers.
MUST_CHECK Error *timed_values_add_stretch(TimedValues *timed, TimedKey key, uint64_t start);

// Puts the sums in order of time, after which none may be added.
void timed_values_sort(TimedValues *timed);

// Appends to the metric's timeline.
MUST_CHECK Error *profile_add_timed_value(Profile *profile, uint32_t metric, Sample sample,
                                          uint64_t time, int64_t value);
