// What happened, in order of time: the entries and exits of calls, merged across threads.
//
// The events stay in the trace, and a stream reads them as they are asked for. Each thread's nest:
// every entry has its exit, whatever the range and however the trace ends.
#pragma once

#include "base/buffer.h"
#include "base/units.h"

typedef enum { EVENT_NONE, EVENT_ENTRY, EVENT_EXIT } EventKind;

typedef enum { CALL_OF_FUNCTION, CALL_OF_REGION, CALL_OFF_CPU, CALL_OF_KERNEL } CallKind;

typedef enum {
    CALL_ENTERED,
    CALL_RESUMED,       // a coroutine goes on, or a forked child inherits it
    CALL_BEGAN_EARLIER, // it was open as the range began; its arguments are not known
} CallBeginning;

typedef enum {
    CALL_RETURNED,
    CALL_LEFT,       // by an exception, longjmp, or to a coroutine
    CALL_UNFINISHED, // the thread, or the recording, ended inside it
    CALL_GOES_ON,    // the range ended inside it
} CallOutcome;

typedef struct {
    uint64_t id;     // the same in every stream of a source; later calls have higher ones
    uint64_t start;  // like all times here, in ns from the start of the recording
    uint32_t lane;   // counts the threads from 0; one that takes a new name keeps its lane
    uint32_t depth;  // the open calls around it
    uint32_t thread; // this and the next are the profile's
    uint32_t function;
    uint32_t form; // tells the source how to read its values
    uint8_t kind;  // a CallKind
    uint8_t beginning;
} Call;

enum { LARGEST_EVENT_VALUES = 4096 };

typedef struct {
    EventKind kind;
    CallOutcome outcome; // of an exit
    uint64_t time;
    Call call;
    Bytes values; // the arguments or the result; good until the stream is next used
} Event;

typedef struct EventSource EventSource;

// The first member of a source's own struct for a stream.
typedef struct {
    EventSource *source;
} EventStream;

typedef struct {
    // The stream begins with the calls that are open at range.from. It reads from near there if an
    // earlier stream has come that far.
    Error *(*open)(EventSource *source, TimeRange range, EventStream **stream);
    // EVENT_NONE is the end.
    Error *(*next)(EventStream *stream, Event *event);
    // Another stream that goes on from the same place. Until it is read it holds only the open
    // calls, in about *size bytes, so it serves as a bookmark.
    Error *(*copy)(const EventStream *stream, EventStream **copy, size_t *size);
    void (*close)(EventStream *stream);
    // These append text that is ready to show.
    void (*put_arguments)(const EventSource *source, const Call *call, Bytes values, Buffer *out);
    void (*put_result)(const EventSource *source, const Call *call, Bytes values, Buffer *out);
    // After its streams.
    void (*destroy)(EventSource *source);
} EventSourceType;

struct EventSource {
    const EventSourceType *type;
    uint32_t lane_count;
    TimeRange range; // the one that the profile is of
    bool is_damaged; // a stream has had to skip something
};

// Given the trace's path.
#define NO_EVENTS_MESSAGE "%s holds no timed calls; record with --calls or --syscalls"

// After an error too, the caller releases the stream.
MUST_CHECK static inline Error *events_open(EventSource *source, TimeRange range,
                                            EventStream **stream)
{
    return source->type->open(source, range, stream);
}

MUST_CHECK static inline Error *events_next(EventStream *stream, Event *event)
{
    return stream->source->type->next(stream, event);
}

static inline void events_release(EventStream **stream)
{
    if (*stream)
        (*stream)->source->type->close(*stream);
    *stream = NULL;
}
