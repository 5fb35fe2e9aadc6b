// The flight recorder: takes the sink's segments in place of a file, keeps only the latest in
// memory, and writes those out on request.
#pragma once

#include "capture/destination.h"
#include "capture/moment_options.h"
#include "capture/sink.h"
#include "capture/tally.h"

typedef struct {
    Buffer bytes;
    uint64_t time;
    Tally before;
    size_t restated_size; // of its start, which only carries on from the one before
} FlightSegment;

// Zeroed is off.
typedef struct {
    Sink *sink;
    uint64_t stretch, most_bytes;
    VECTOR(FlightSegment) segments; // the oldest first
    uint64_t size;
    bool has_dropped;
} Flight;

// Comes before sink_start.
void flight_start(Flight *flight, Sink *sink, const MomentOptions *options);
void flight_free(Flight *flight);

static inline bool flight_is_on(const Flight *flight)
{
    return flight->sink;
}

// After each drain. Returns whether the segment has had its share of the space, and so the sink
// should be flushed at once.
bool flight_attend(Flight *flight);

// As a segment begins, with all that went into those before it.
void flight_note_tally(Flight *flight, Tally before);

// The part of the whole run's tally that is kept.
Tally flight_kept_part(const Flight *flight, Tally whole);

// Writes what is kept. `end` closes it, and is NULL if the sink has done so.
MUST_CHECK Error *flight_write(Flight *flight, int fd, const TraceEnd *end);

// The same to a file that replaces `path` in one step; one that was there becomes PATH.old.
MUST_CHECK Error *flight_save(Flight *flight, const char *path, const TraceEnd *end);

// After the sink's end, or after a `failure`, which it passes on: even then the stretch is written.
MUST_CHECK Error *flight_finish(Flight *flight, const Destination *destination, Error *failure);
