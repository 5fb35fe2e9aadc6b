#include "capture/flight.h"

#include "base/file.h"

// Whole segments are dropped, so what is kept is right to about one part in so many.
enum { SEGMENTS_IN_STRETCH = 8, ROOM_FOR_END = 256 };
// Segments start at flushes, which come a second apart, give or take a little.
static const uint64_t JITTER = 200 * NS_PER_MS;

void flight_free(Flight *flight)
{
    VECTOR_EACH (segment, &flight->segments)
        buffer_free(&segment->bytes);
    vector_free(&flight->segments);
}

static void drop_old_segments(Flight *flight, uint64_t now)
{
    FlightSegment *segments = flight->segments.items;
    while (flight->segments.count > 1 && (flight->size + ROOM_FOR_END > flight->most_bytes ||
                                          now - segments[1].time >= flight->stretch)) {
        flight->size -= buffer_size(&segments->bytes);
        buffer_free(&segments->bytes);
        flight->has_dropped = true;
        memmove(segments, segments + 1, --flight->segments.count * sizeof *segments);
    }
}

static Error *take_bytes(void *context, Bytes bytes, bool starts_segment)
{
    Flight *flight = context;
    if (starts_segment)
        TRY(vector_push(&flight->segments,
                        (FlightSegment){.time = flight->sink->recording.segment_time}));
    Buffer *kept = &vector_last(&flight->segments)->bytes;
    buffer_put(kept, bytes.data, bytes.size);
    TRY(buffer_check(kept));
    flight->size += bytes.size;
    drop_old_segments(flight, clock_ns(CLOCK_MONOTONIC));
    return NULL;
}

void flight_start(Flight *flight, Sink *sink, const MomentOptions *options)
{
    *flight = (Flight){sink, options->last,
                       options->most_bytes ? options->most_bytes : USUAL_FLIGHT_SIZE};
    sink->output = (TraceOutput){take_bytes, flight, flight->most_bytes / SEGMENTS_IN_STRETCH};
    sink->segment_span = LARGER(options->last / SEGMENTS_IN_STRETCH, NS_PER_SECOND) - JITTER;
    sink->recap.is_on = true;
}

bool flight_attend(Flight *flight)
{
    if (!flight_is_on(flight))
        return false;
    FlightSegment *segment = vector_last(&flight->segments);
    size_t size = buffer_size(&segment->bytes);
    if (!segment->restated_size)
        segment->restated_size = size;
    flight->sink->segment_is_full =
        size - segment->restated_size >= flight->most_bytes / SEGMENTS_IN_STRETCH;
    return flight->sink->segment_is_full;
}

void flight_note_tally(Flight *flight, Tally before)
{
    if (flight_is_on(flight))
        vector_last(&flight->segments)->before = before;
}

Tally flight_kept_part(const Flight *flight, Tally whole)
{
    return flight->has_dropped ? tally_since(whole, &flight->segments.items->before) : whole;
}

Error *flight_write(Flight *flight, int fd, const TraceEnd *end)
{
    drop_old_segments(flight, clock_ns(CLOCK_MONOTONIC));
    VECTOR_EACH (segment, &flight->segments)
        TRY(file_write_all(fd, buffer_bytes(&segment->bytes)));
    return end ? trace_append_end(fd, end) : NULL;
}

Error *flight_save(Flight *flight, const char *path, const TraceEnd *end)
{
    SCOPED(destination_close) Destination destination;
    TRY(destination_open(&destination, path));
    TRY(destination_explain(path, flight_write(flight, destination.file.fd, end)));
    return destination_commit(&destination, true);
}

Error *flight_finish(Flight *flight, const Destination *destination, Error *failure)
{
    if (!flight_is_on(flight))
        return failure;
    Error *error = destination->path ? flight_save(flight, destination->path, NULL)
                                     : error_wrap(flight_write(flight, destination->file.fd, NULL),
                                                  "cannot write the trace");
    if (failure)
        error_free(error);
    return failure ? failure : error;
}
