#include "capture/sink.h"

#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>

#include "capture/wall_log.h"

enum { MOST_STACKS_IN_SEGMENT = 1 << 20 };
static const uint64_t SEGMENT_TIME = 60 * NS_PER_SECOND, PROMPT_TIME = 2 * NS_PER_SECOND;
static const uint64_t DEEP_PROMPT_TIME = 20 * NS_PER_MS;

void sink_free(Sink *sink)
{
    trace_writer_destroy(TAKE(sink->writer));
    vector_free(&sink->metrics);
    jit_names_free(&sink->jit);
    keeper_free(&sink->keeper);
    space_free(&sink->space);
    unwinder_free(&sink->unwinder);
    deep_stacks_free(&sink->deep);
    vector_free(&sink->frames);
    kernel_names_free(&sink->kernel);
    strings_free(&sink->warnings);
    recap_free(&sink->recap);
}

Error *sink_begin_segment(Sink *sink, uint64_t now)
{
    sink->segment++;
    sink->segment_is_full = false;
    sink->restated_stacks = 0;
    kernel_names_begin_segment(&sink->kernel);
    sink->recording.segment_time = now;
    TraceRecording told = sink->recording;
    if (sink->segments_start_afresh) {
        told.start_time = now;
        told.start_unix_time = clock_unix_time_of(now);
    }
    TRY(trace_begin_segment(sink->writer, &told));
    VECTOR_EACH (metric, &sink->metrics)
        TRY(trace_write(sink->writer, &(TraceItem){TRACE_METRIC, .metric = *metric}, NULL));
    TRY(recap_restate(sink));
    return trace_flush(sink->writer);
}

Error *sink_start(Sink *sink, int fd, const TraceRecording *recording)
{
    sink->recording = *recording;
    TRY(trace_writer_create(fd, &sink->writer));
    trace_writer_divert(sink->writer, sink->output);
    trace_writer_limit(sink->writer, sink->size_limit);
    return sink_begin_segment(sink, recording->start_time);
}

Error *sink_write_image(Sink *sink, Image *image)
{
    if (image->written_in == sink->segment)
        return NULL;
    static const TraceModuleKind kinds[] = {[IMAGE_PROGRAM] = TRACE_MODULE_PROGRAM,
                                            [IMAGE_LIBRARY] = TRACE_MODULE_LIBRARY,
                                            [IMAGE_GENERATED] = TRACE_MODULE_JIT};
    TraceItem item = {TRACE_MODULE,
                      .module = {kinds[image->kind], image->serial, image->path,
                                 build_id_bytes(&image->build_id), image->size, image->modified}};
    if (image->object && !image->written_in)
        TRY(keeper_add(&sink->keeper, image->object));
    if (image->object) {
        const ObjectIdentity *identity = object_identity(image->object);
        item.module.file_size = identity->size;
        item.module.file_time = identity->modified;
        item.module.image = identity->image;
        item.module.range_count = SMALLER(identity->range_count, TRACE_MOST_RANGES);
        for (size_t i = 0; i < item.module.range_count; i++) {
            CodeRange range = identity->ranges[i];
            item.module.ranges[i] = (TraceRange){range.offset, range.size, range.address};
        }
    }
    image->written_in = sink->segment;
    return trace_write(sink->writer, &item, &image->written_id);
}

// With the mapping that it was last seen at, if any.
static Error *write_placed_image(Sink *sink, Image *image)
{
    TRY(sink_write_image(sink, image));
    typeof(image->written_place) place = image->written_place;
    TraceMapping record = {image->written_id, place.pid, place.start, place.size, place.offset};
    return place.size
               ? trace_write(sink->writer, &(TraceItem){TRACE_MAPPING, .mapping = record}, NULL)
               : NULL;
}

static Error *write_mapping(Sink *sink, const SpaceProcess *process, Mapping *mapping)
{
    mapping->written_in = sink->segment;
    mapping->image->written_place = (typeof(mapping->image->written_place)){
        process->pid, mapping->start, mapping->end - mapping->start, mapping->offset};
    return write_placed_image(sink, mapping->image);
}

static Error *write_thread(Sink *sink, SpaceThread *thread)
{
    const SpaceProcess *process = thread->process;
    TraceThread record = {thread->tid,  thread->start_time,  thread->name,
                          process->pid, process->start_time, process->name};
    thread->written_in = sink->segment;
    return trace_write(sink->writer, &(TraceItem){TRACE_THREAD, .thread = record},
                       &thread->written_id);
}

Error *sink_write_thread(Sink *sink, TaskMoment task, uint32_t *id)
{
    SpaceThread *thread;
    TRY(space_thread(&sink->space, task, &thread));
    if (thread->written_in != sink->segment)
        TRY(write_thread(sink, thread));
    *id = thread->written_id;
    return NULL;
}

static Error *write_fixed(Sink *sink, TraceModuleKind kind)
{
    static const char *const paths[] = {[TRACE_MODULE_MARKER] = "",
                                        [TRACE_MODULE_KERNEL] = "[kernel]",
                                        [TRACE_MODULE_UNKNOWN] = "[unknown]"};
    FixedModule *module = &sink->fixed[kind];
    if (module->written_in != sink->segment) {
        TraceItem item = {TRACE_MODULE, .module = {.kind = kind, .path = paths[kind]}};
        TRY(trace_write(sink->writer, &item, &module->written_id));
        module->written_in = sink->segment;
    }
    return NULL;
}

Error *sink_write_module(Sink *sink, Image *image, uint32_t *id)
{
    TRY(image ? sink_write_image(sink, image) : write_fixed(sink, TRACE_MODULE_MARKER));
    *id = image ? image->written_id : sink->fixed[TRACE_MODULE_MARKER].written_id;
    return NULL;
}

static Error *push_fixed(Sink *sink, TraceModuleKind kind, uint64_t offset)
{
    TRY(write_fixed(sink, kind));
    return vector_push(&sink->frames, (TraceFrame){offset, sink->fixed[kind].written_id});
}

static Error *push_kernel_frames(Sink *sink, Bytes addresses)
{
    for (Cursor words = cursor_over(addresses); cursor_left(&words);) {
        uint64_t address = cursor_u64(&words);
        if (address && address < PERF_CONTEXT_MAX)
            TRY(push_fixed(sink, TRACE_MODULE_KERNEL, address - (sink->frames.count != 0)));
    }
    return NULL;
}

Error *sink_place_frame(Sink *sink, const SpaceProcess *process, UnwoundFrame frame, uint64_t time,
                        PlacedFrame *placed)
{
    Mapping *mapping = frame.mapping;
    *placed = (PlacedFrame){0, NO_ID, TRACE_MODULE_UNKNOWN};
    if (!mapping)
        return NULL;
    if (mapping->written_in != sink->segment || mapping->image->written_in != sink->segment)
        TRY(write_mapping(sink, process, mapping));
    uint64_t offset = mapping_offset(mapping, frame.address);
    Image *image = mapping->image;
    if (image->kind == IMAGE_GENERATED)
        TRY(jit_names_place(sink, &image, time, &offset));
    *placed = (PlacedFrame){offset, image->id};
    return NULL;
}

Error *sink_push_frame(Sink *sink, PlacedFrame frame)
{
    if (frame.image == NO_ID)
        return push_fixed(sink, frame.kind, frame.offset);
    Image *image = sink->space.images.all.items[frame.image];
    if (image->written_in != sink->segment) // the stack is from an earlier segment
        TRY(write_placed_image(sink, image));
    return vector_push(&sink->frames, (TraceFrame){frame.offset, image->written_id});
}

static TraceMarker reason_for_cut(WalkEnd end, const RawSample *sample)
{
    if (!sample->user.copy.size && !sample->is_unwound)
        return TRACE_CUT_NO_STACK;
    return sample->is_foreign ? TRACE_CUT_NO_RULE : sink_cut_of_walk(end, sample->stack_is_full);
}

// Walks on from where the last walk stopped, through the memory that was read from the thread.
static Error *find_callers(Sink *sink, const SpaceProcess *process, DeepStack *deep, uint64_t time)
{
    SampledStack rest = sink->unwinder.rest;
    rest.copy = deep_stack_memory(deep);
    TRY(unwinder_walk(&sink->unwinder, process, &rest));
    for (size_t i = 1; i < sink->unwinder.frames.count; i++) {
        PlacedFrame placed;
        TRY(sink_place_frame(sink, process, sink->unwinder.frames.items[i], time, &placed));
        TRY(vector_push(&deep->callers, placed));
    }
    deep->has_callers = true;
    buffer_free(&deep->memory);
    deep->cut = sink_cut_of_walk(sink->unwinder.end, true);
    return deep->cut ? vector_push(&deep->callers, placed_marker(deep->cut)) : NULL;
}

// Gives the stack of the callers, and leaves sink->frames as it was.
static Error *join_callers(Sink *sink, const SpaceProcess *process, DeepStack *deep, uint64_t time,
                           uint32_t *base)
{
    deep->joined++;
    deep->joined_at = time;
    // Once the wire trips, the samples that still wait in the ring cannot be vouched for.
    sink->prompt_until = LARGER(sink->prompt_until, time + DEEP_PROMPT_TIME);
    if (!deep->has_callers)
        TRY(find_callers(sink, process, deep, time));
    if (deep->written_in != sink->segment) {
        size_t inner = sink->frames.count;
        VECTOR_EACH (frame, &deep->callers)
            TRY(sink_push_frame(sink, *frame));
        TRY(trace_write_stack(sink->writer, sink->frames.items + inner, sink->frames.count - inner,
                              &deep->written_stack));
        deep->written_in = sink->segment;
        sink->frames.count = inner;
    }
    *base = deep->written_stack;
    sink->totals.truncated += deep->cut != 0;
    return NULL;
}

// A lone frame of the runtime only passes a call on; its own work always lies in further ones.
static bool only_passes_on(const Unwinder *unwinder, const UnwoundFrame *frame)
{
    return mapping_is_runtime(frame->mapping) && frame != unwinder->frames.items &&
           frame != vector_last(&unwinder->frames) && !mapping_is_runtime(frame[-1].mapping) &&
           !mapping_is_runtime(frame[1].mapping);
}

// Sets *cut if the frames do not reach the root, or *base if they lie beneath a stack that does.
static Error *push_user_frames(Sink *sink, const SpaceProcess *process, const RawSample *sample,
                               TraceMarker *cut, uint32_t *base)
{
    *cut = sample->is_kernel_thread ? 0 : TRACE_CUT_NO_STACK;
    if (!sample->user.registers.known)
        return NULL;
    Unwinder *unwinder = &sink->unwinder;
    SampledStack stack = sample->is_foreign ? (SampledStack){sample->user.registers} : sample->user;
    DeepStack *deep = sample->is_unwound ? NULL : deep_stacks_find(&sink->deep, sample->task);
    stack.stop_at = deep ? deep->frame : 0;
    if (!sample->is_unwound)
        TRY(unwinder_walk(unwinder, process, &stack));
    // Inside exec, the registers are still those of the program that is gone.
    if (sink->frames.count && !unwinder->frames.items->mapping)
        return NULL;
    VECTOR_EACH (frame, &unwinder->frames) {
        if (only_passes_on(unwinder, frame))
            continue;
        PlacedFrame placed;
        TRY(sink_place_frame(sink, process, *frame, sample->task.time, &placed));
        TRY(sink_push_frame(sink, placed));
    }
    *cut = 0;
    if (deep && unwinder->end == WALK_STOPPED)
        return join_callers(sink, process, deep, sample->task.time, base);
    *cut = unwinder->end == WALK_WHOLE ? 0 : reason_for_cut(unwinder->end, sample);
    if (sample->is_unwound)
        return NULL;
    if (unwinder->wanted_live_stack)
        sink->prompt_until = sample->task.time + PROMPT_TIME;
    if (*cut == TRACE_CUT_AT_HOLE)
        deep_stacks_bridge_holes(sample->task.pid, sample->user.copy);
    bool is_too_deep = *cut == TRACE_CUT_TOO_DEEP || *cut == TRACE_CUT_AT_HOLE;
    return deep_stacks_learn(&sink->deep, sample->task,
                             is_too_deep ? unwinder->midway : (FramePlace){0});
}

bool sink_wants_prompt_drain(Sink *sink, uint64_t now)
{
    if (sink->cgo_images_seen != sink->space.images.cgo_count)
        sink->prompt_until = now + PROMPT_TIME;
    sink->cgo_images_seen = sink->space.images.cgo_count;
    return now < sink->prompt_until;
}

Error *sink_sample(Sink *sink, const RawSample *raw)
{
    if (sink->is_paused)
        return NULL;
    SpaceThread *thread;
    TRY(space_thread(&sink->space, raw->task, &thread));
    if (thread->written_in != sink->segment)
        TRY(write_thread(sink, thread));
    sink->frames.count = 0;
    TraceMarker cut;
    uint32_t base = 0;
    TRY(push_kernel_frames(sink, raw->kernel_addresses));
    TRY(push_user_frames(sink, thread->process, raw, &cut, &base));
    if (cut)
        TRY(push_fixed(sink, TRACE_MODULE_MARKER, cut));
    TraceSample sample = {raw->metric, thread->written_id, 0, raw->task.time, raw->weight};
    TRY(trace_extend_stack(sink->writer, base, sink->frames.items, sink->frames.count,
                           &sample.stack));
    sink->totals.samples++;
    sink->totals.truncated += cut != 0;
    TRY(trace_write_sample(sink->writer, &sample));
    return sink->wall && !raw->metric ? wall_log_see_sample(sink->wall, raw->task.tid, sample)
                                      : NULL;
}

Error *sink_loss(Sink *sink, TraceLoss loss)
{
    sink->totals.lost += loss.kind == TRACE_LOST_SAMPLES ? loss.count : 0;
    sink->totals.lost_heap_events += loss.kind == TRACE_LOST_HEAP ? loss.count : 0;
    sink->totals.lost_call_events += loss.kind == TRACE_LOST_CALLS ? loss.count : 0;
    sink->totals.throttled += loss.kind == TRACE_THROTTLED ? loss.count : 0;
    if (loss.kind == TRACE_LOST_CHANGES)
        sink->changes_lost_at = loss.time;
    return trace_write(sink->writer, &(TraceItem){TRACE_LOSS, .loss = loss}, NULL);
}

Error *sink_note(Sink *sink, const char *text)
{
    TRY(recap_add_note(&sink->recap, text));
    return trace_write(sink->writer, &(TraceItem){TRACE_NOTE, .note = text}, NULL);
}

Error *sink_warn(Sink *sink, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    StringId id;
    TRY(strings_add(&sink->warnings, text, &id));
    return sink_note(sink, text);
}

static bool awaits_kernel_names(const Sink *sink)
{
    return sink->fixed[TRACE_MODULE_KERNEL].written_in && !kernel_names_are_read(&sink->kernel);
}

bool sink_has_chores(const Sink *sink)
{
    return sink->space.may_lack_names || awaits_kernel_names(sink) || keeper_is_busy(&sink->keeper);
}

Error *sink_do_chore(Sink *sink)
{
    if (sink->space.may_lack_names) {
        space_read_some_names(&sink->space);
        return NULL;
    }
    return keeper_is_busy(&sink->keeper)
               ? keeper_work(&sink->keeper)
               : kernel_names_read_some(&sink->kernel, sink->spares_memory);
}

static Error *write_kernel_symbols(Sink *sink)
{
    const FixedModule *module = &sink->fixed[TRACE_MODULE_KERNEL];
    if (module->written_in != sink->segment)
        return NULL;
    return kernel_names_write(&sink->kernel, sink->writer, module->written_id, sink->spares_memory);
}

Error *sink_publish(Sink *sink)
{
    TRY(write_kernel_symbols(sink));
    return trace_flush(sink->writer);
}

Error *sink_settle(Sink *sink)
{
    do {
        while (awaits_kernel_names(sink))
            TRY(kernel_names_read_some(&sink->kernel, sink->spares_memory));
        TRY(write_kernel_symbols(sink));
    } while (awaits_kernel_names(sink));
    TRY(jit_names_catch_up(sink, false));
    return trace_flush(sink->writer);
}

Error *sink_flush(Sink *sink, uint64_t now)
{
    TRY(write_kernel_symbols(sink));
    TRY(space_prune(&sink->space));
    if (!keeper_is_busy(&sink->keeper))
        space_close_unused(&sink->space);
    deep_stacks_tidy(&sink->deep, now);
    TRY(jit_names_catch_up(sink, false));
    uint64_t span = sink->segment_span ? SMALLER(sink->segment_span, SEGMENT_TIME) : SEGMENT_TIME;
    bool is_due = now - sink->recording.segment_time >= span || sink->segment_is_full ||
                  trace_stack_count(sink->writer) - sink->restated_stacks >= MOST_STACKS_IN_SEGMENT;
    return is_due && !awaits_kernel_names(sink) ? sink_begin_segment(sink, now)
                                                : trace_flush(sink->writer);
}

Error *sink_finish(Sink *sink, const TraceEnd *end)
{
    do {
        while (sink_has_chores(sink))
            TRY(sink_do_chore(sink));
        TRY(write_kernel_symbols(sink));
    } while (sink_has_chores(sink));
    TRY(jit_names_catch_up(sink, true));
    TRY(trace_write(sink->writer, &(TraceItem){TRACE_END, .end = *end}, NULL));
    return trace_flush(sink->writer);
}
