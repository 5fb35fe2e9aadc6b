// What a profile knows of traced calls, besides the values of its two metrics.
#pragma once

#include "base/strings.h"
#include "profile/histogram.h"

// `time` is the self time of a stack, and `calls` counts the calls of its leaf.
typedef enum { NOT_CALLS, CALL_TIME, CALL_COUNT } CallMetric;

#define TIME_METRIC "time"
#define CALLS_METRIC "calls"
#define OFF_CPU_NAME "[off cpu]"

// The durations of the calls at one stack that were seen from their start to their end.
typedef struct {
    uint64_t count, sum, least, most;
} CallTiming;

typedef struct {
    CallTiming timing;
    uint32_t sample;
    uint32_t histogram; // which may hold other stacks' calls of the function too
} TimedStack;

typedef VECTOR(Histogram) Histograms;

typedef struct {
    StringId path;
    uint64_t functions, library_calls, left_out;
} TracedModule;

typedef struct {
    uint32_t module; // among the traced ones
    uint64_t offset;
    StringId name, reason;
} LeftOut;

enum { MOST_ENDING_CALLS = 32, MOST_OPEN_CALLS = 1 << 23 };

// The calls in which a thread ended.
typedef struct {
    uint32_t thread, depth;
    uint64_t last_active;
    uint32_t functions[MOST_ENDING_CALLS]; // the innermost ones, from the inside out
} CallEnding;

typedef struct {
    bool is_traced; // with --calls; regions come without it too
    bool counts_only;
    uint64_t cost; // of tracing one call, in picoseconds; 0 if unknown
    uint64_t lost;
    // The frame of each function that the trace defines, in the order of their records through all
    // segments. So another reading of it need only count those records.
    IdVector frames;
    VECTOR(TimedStack) timed;
    Histograms histograms;
    VECTOR(TracedModule) modules;
    VECTOR(LeftOut) left_out;
    VECTOR(CallEnding) endings; // only after a fatal signal; the thread that ran last comes first
} Calls;

static inline void histograms_free(Histograms *histograms)
{
    VECTOR_EACH (histogram, histograms)
        histogram_free(histogram);
    vector_free(histograms);
}

static inline void calls_free(Calls *calls)
{
    vector_free(&calls->frames);
    vector_free(&calls->timed);
    histograms_free(&calls->histograms);
    vector_free(&calls->modules);
    vector_free(&calls->left_out);
    vector_free(&calls->endings);
}
