// Where every source of events ends: it unwinds samples, and writes each to the trace after
// whatever that refers to. Modules, mappings and threads are written when a segment first needs
// them, which is all that it takes to make segments stand alone.
#pragma once

#include "capture/deep_stacks.h"
#include "capture/jit_names.h"
#include "capture/kernel_names.h"
#include "capture/recap.h"
#include "formats/trace/writer.h"
#include "object/keeper.h"
#include "unwind/walk.h"

typedef struct {
    TaskMoment task;
    uint32_t metric;
    uint64_t weight;
    Bytes kernel_addresses; // 64-bit words, leaf first, among perf's context markers
    SampledStack user;
    bool stack_is_full;    // the stack may go on beyond the copy
    bool is_foreign;       // a 32-bit process
    bool is_kernel_thread; // its stack is whole without user frames
    bool is_unwound;       // the sink's unwinder has its frames already
} RawSample;

typedef struct {
    uint64_t samples, lost, truncated, throttled, lost_heap_events, lost_call_events;
} SinkTotals;

// A module without a file, and when it was last written, as in Image.
typedef struct {
    uint32_t written_id, written_in;
} FixedModule;

// Zeroed, but for what sink_start sets.
struct Sink {
    TraceWriter *writer;
    TraceRecording recording;
    VECTOR(TraceMetric) metrics;
    uint32_t segment;     // from 1
    bool segment_is_full; // the next flush starts another
    // These five may be set before sink_start:
    TraceOutput output;         // in place of the descriptor
    uint64_t size_limit;        // see trace_writer_limit
    uint64_t segment_span;      // if segments are to be shorter than usual
    bool segments_start_afresh; // each tells its own start as the recording's
    bool spares_memory;         // at some cost in time
    Recap recap;
    Space space;
    Unwinder unwinder;
    DeepStacks deep;
    VECTOR(TraceFrame) frames;
    FixedModule fixed[TRACE_MODULE_UNKNOWN + 1]; // by kind
    Keeper keeper;
    KernelNames kernel;
    JitNames jit;
    uint64_t cgo_images_seen;
    uint64_t prompt_until;
    uint64_t changes_lost_at; // the last time
    struct WallLog *wall;     // NULL unless wall time is recorded
    SinkTotals totals;
    bool is_paused;
    size_t restated_stacks; // those of this segment that only carry on from the one before
    Strings warnings;
};

// Call it with `metrics` filled in. Their names and the recording's text must outlive the sink.
MUST_CHECK Error *sink_start(Sink *sink, int fd, const TraceRecording *recording);
void sink_free(Sink *sink);

// Why a walk did not reach the root; 0 if it did.
static inline TraceMarker sink_cut_of_walk(WalkEnd end, bool stack_is_full)
{
    return end == WALK_WHOLE         ? 0
           : end == WALK_NO_RULE     ? TRACE_CUT_NO_RULE
           : end == WALK_OTHER_STACK ? TRACE_CUT_OTHER_STACK
           : stack_is_full           ? TRACE_CUT_TOO_DEEP
                                     : TRACE_CUT_AT_HOLE;
}

MUST_CHECK Error *sink_sample(Sink *sink, const RawSample *sample);

// Whether news of it may have been lost, so that nothing follows from its silence.
static inline bool sink_may_have_missed(const Sink *sink, const SpaceProcess *process)
{
    return sink->changes_lost_at > process->start_time;
}

MUST_CHECK Error *sink_loss(Sink *sink, TraceLoss loss);
MUST_CHECK Error *sink_note(Sink *sink, const char *text);

// A note that `record` should show too.
MUST_CHECK PRINTF_LIKE(2) Error *sink_warn(Sink *sink, const char *format, ...);

// Settles what the frame is while its process is still as it was.
MUST_CHECK Error *sink_place_frame(Sink *sink, const SpaceProcess *process, UnwoundFrame frame,
                                   uint64_t time, PlacedFrame *placed);

// Adds to sink->frames.
MUST_CHECK Error *sink_push_frame(Sink *sink, PlacedFrame frame);

// Unless this segment has it already.
MUST_CHECK Error *sink_write_image(Sink *sink, Image *image);

// These give the id in this segment too. No image stands for the module of markers.
MUST_CHECK Error *sink_write_module(Sink *sink, Image *image, uint32_t *id);
MUST_CHECK Error *sink_write_thread(Sink *sink, TaskMoment task, uint32_t *id);

// Whether samples should be drained as they come, because unwinding them needs the live process.
bool sink_wants_prompt_drain(Sink *sink, uint64_t now);

// Slow work, done in slices of a few milliseconds between drains.
bool sink_has_chores(const Sink *sink);
MUST_CHECK Error *sink_do_chore(Sink *sink);

// Writes out what has gathered, so that the trace can be read up to here.
MUST_CHECK Error *sink_publish(Sink *sink);

// The same, and starts a new segment if one is due.
MUST_CHECK Error *sink_flush(Sink *sink, uint64_t now);

// Like sink_publish, but waits for the kernel's names, and writes those of generated code.
MUST_CHECK Error *sink_settle(Sink *sink);
MUST_CHECK Error *sink_begin_segment(Sink *sink, uint64_t now);

MUST_CHECK Error *sink_finish(Sink *sink, const TraceEnd *end);
