// Takes the sink's segments in place of a file, and copies them to any number of traces, each of
// which begins and ends at a cut. One that ends at a cut and one that begins there share no sample
// and miss none. Traces may overlap.
#pragma once

#include "capture/sink.h"

typedef enum {
    EXCERPT_BEGINS, // at the next cut
    EXCERPT_OPEN,
    EXCERPT_ENDS,    // likewise
    EXCERPT_OF_HEAP, // it begins and ends there, with the live heap and all allocations so far
    EXCERPT_DONE,
} ExcerptState;

// The caller owns it and its descriptor, and it must not move while it is listed.
typedef struct Excerpt {
    int fd;
    ExcerptState state;
    uint64_t start_unix_ns, end_unix_ns;
    int failure;         // the errno value of a write that failed
    uint64_t start_time; // monotonic
} Excerpt;

typedef struct {
    uint64_t monotonic, unix_ns;
} CutTime;

CutTime cut_time_of(uint64_t monotonic);

typedef struct Excerpts {
    VECTOR(Excerpt *) all;
    ExcerptState fed; // with EXCERPT_OF_HEAP only those get the bytes, and otherwise the open ones
} Excerpts;

// Comes before sink_start.
void excerpts_start(Excerpts *excerpts, Sink *sink);
void excerpts_free(Excerpts *excerpts);

MUST_CHECK Error *excerpts_add(Excerpts *excerpts, Excerpt *excerpt);
void excerpts_remove(Excerpts *excerpts, const Excerpt *excerpt);
bool excerpts_have(const Excerpts *excerpts, ExcerptState state);

// These are for all in the state, once the sink has been flushed. Without `end`, the sink has
// written that itself.
void excerpts_begin(Excerpts *excerpts, CutTime time);
void excerpts_end(Excerpts *excerpts, ExcerptState state, const TraceEnd *end, CutTime time);
