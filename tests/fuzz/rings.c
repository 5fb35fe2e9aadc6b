// The runtime's rings, as the recorder reads them. The target can write anything there.
//
// An input is a byte of options, and then steps, each a kind, a size and that many bytes. Whatever
// they are, the recording must go on, and give a whole trace.
#include <sys/mman.h>
#include <unistd.h>

#include "capture/guests.h"
#include "tests/fuzz/process.h"

enum { RINGS = 4, RING_SIZE = 2 * RING_OVERFLOW_SIZE, PID_NAMESPACE = 7 };
enum { WITH_HEAP = 1, SAMPLES_HEAP = 2, WITH_CALLS = 4, ONLY_COUNTS = 8, DROPS_SHORT_CALLS = 16 };

// A step's kind is one of these times RINGS, plus a ring.
typedef enum {
    STEP_PUBLISH, // the bytes are records
    STEP_SKIP,    // publishes that many more bytes, as they are
    STEP_COUNT,   // the bytes are the first counters of calls
    STEP_LOAD,    // the bytes are the program
    STEP_DRAIN,
    STEP_SEGMENT,
    STEP_FORK, // the ring's thread begins
    STEP_SWITCH,
    STEP_EXEC,
    STEP_EXIT,
    STEP_KINDS,
} StepKind;

typedef struct {
    Sink sink;
    Guests guests;
    RingHead *rings[RINGS];
} Recorder;

static void recorder_free(Recorder *recorder)
{
    for (size_t i = 0; i < RINGS; i++)
        shared_memory_unmap_ring(&recorder->guests.memory, recorder->rings[i]);
    guests_close(&recorder->guests);
    sink_free(&recorder->sink);
}

// As guests_open, less the thread that listens for the doorbell.
static Error *open_memory(Recorder *recorder)
{
    int fd = memfd_create("rings", 0);
    REQUIRE(ftruncate(fd, (off_t)ring_file_offset(RING_SIZE, RINGS)) == 0);
    Session *session = mmap(NULL, SESSION_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    Guests *guests = &recorder->guests;
    *guests = (Guests){&recorder->sink, {session, fd, -1, RING_SIZE, RINGS, PID_NAMESPACE}};
    guests->calls = (CallSource){{guests->sink}, &guests->stacks, session};
    tick_clock_start(&guests->clock, false);
    for (uint32_t i = 0; i < RINGS; i++)
        TRY(shared_memory_map_ring(&guests->memory, i, &recorder->rings[i]));
    return NULL;
}

static Error *drain(Guests *guests, uint64_t limit)
{
    TRY(guests_begin_drain(guests, limit));
    return guests_end_drain(guests);
}

static void publish(Session *session, RingHead *ring, uint32_t index, Bytes records)
{
    session->ring_states[index] = RING_TAKEN;
    session->claims++;
    for (size_t i = 0; i < records.size; i++)
        ring_records(ring)[ring->written++ % RING_SIZE] = records.data[i];
}

static Error *take_step(Recorder *recorder, StepKind kind, uint32_t index, Bytes bytes)
{
    Guests *guests = &recorder->guests;
    Space *space = &recorder->sink.space;
    RingHead *ring = recorder->rings[index];
    // Two processes, of two threads each.
    TaskMoment task = {FUZZ_PID + index / 2 * 2, FUZZ_PID + index, FUZZ_NOW};
    SpaceThread *thread = table_find(&space->threads, &task.tid);
    switch (kind) {
    case STEP_PUBLISH:
        publish(guests->memory.session, ring, index, bytes);
        return NULL;
    case STEP_SKIP:
        ring->written += cursor_u32(&(Cursor){bytes});
        return NULL;
    case STEP_COUNT:
        if (bytes.size)
            memcpy(ring->counters, bytes.data, SMALLER(bytes.size, sizeof ring->counters));
        return NULL;
    case STEP_LOAD:
        return thread && !thread->process->mappings.count
                   ? error_tolerate(
                         process_load(&recorder->sink, thread->process, bytes, &(Image *){0}))
                   : NULL;
    case STEP_DRAIN:
        return drain(guests, FUZZ_NOW);
    case STEP_SEGMENT:
        TRY(guests_flush(guests, FUZZ_NOW));
        recorder->sink.segment_is_full = true;
        TRY(sink_flush(&recorder->sink, FUZZ_NOW));
        return guests_resume(guests);
    case STEP_FORK:
        if (thread)
            return NULL;
        TRY(space_fork(space, task, FUZZ_PID, FUZZ_PID));
        return call_source_see_fork(&guests->calls, task, FUZZ_PID);
    case STEP_SWITCH:
        return call_source_see_switch(&guests->calls, task, bytes.size);
    case STEP_EXEC:
        task.tid = task.pid;
        TRY(guests_see_exec(guests, task));
        return space_exec(space, task, "next");
    default:
        TRY(guests_see_exit(guests, task));
        space_exit(space, task);
        return NULL;
    }
}

static Error *record(Recorder *recorder, Cursor *input)
{
    uint8_t with = cursor_u8(input);
    Guests *guests = &recorder->guests;
    TRY(process_start(&recorder->sink, &(SpaceProcess *){0}));
    TRY(open_memory(recorder));
    if (with & WITH_HEAP)
        TRY(guests_start_heap(guests, with & SAMPLES_HEAP ? 4096 : 1));
    CallOptions options = {with & WITH_CALLS, with & ONLY_COUNTS,
                           .least_time = with & DROPS_SHORT_CALLS ? NS_PER_US : 0,
                           .takes_all_values = true};
    TRY(call_source_start(&guests->calls, &options, with & WITH_HEAP));
    while (cursor_left(input)) {
        uint64_t kind = cursor_varint(input);
        TRY(take_step(recorder, kind / RINGS % STEP_KINDS, kind % RINGS, cursor_sized(input)));
    }
    TRY(drain(guests, UINT64_MAX));
    TRY(guests_finish(guests, FUZZ_NOW));
    return process_finish(&recorder->sink);
}

Error *fuzz_rings(Bytes bytes)
{
    SCOPED(recorder_free) Recorder recorder = {0};
    Cursor input = cursor_over(bytes);
    REQUIRE(!record(&recorder, &input));
    return NULL;
}
