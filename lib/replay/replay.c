#include "replay/replay.h"

#include "base/file.h"
#include "profile/noise.h"
#include "replay/call_events.h"
#include "replay/call_names.h"
#include "replay/call_values.h"
#include "replay/caveats.h"
#include "replay/heap_values.h"
#include "replay/syscall_sums.h"
#include "replay/transfer.h"
#include "replay/wall_values.h"

enum { INLINED_AS_ONE = 2 };

// Adds the stacks that the samples use, with their names. `stacks` maps the raw ones to them.
static Error *add_stacks(RawProfile *raw, const ReplayOptions *options, Profile *profile,
                         uint32_t *stacks)
{
    AUTO_FREE bool *stack_wanted = NULL;
    AUTO_FREE bool *frame_wanted = NULL;
    TRY(ALLOCATE(&stack_wanted, raw->stacks.count));
    TRY(ALLOCATE(&frame_wanted, raw->frames.count));
    VECTOR_EACH (sample, &raw->samples)
        stack_wanted[sample->key.stack] = true;
    VECTOR_EACH (row, &raw->heap.rows)
        stack_wanted[row->key.stack] = true;
    VECTOR_EACH (count, &raw->calls.counts)
        stack_wanted[count->key.stack] = true;
    VECTOR_EACH (sum, &raw->calls.syscalls.sums)
        stack_wanted[sum->key.stack] = true;
    VECTOR_EACH (sum, &raw->timed.sums)
        stack_wanted[sum->key.stack] = true;
    VECTOR_EACH (function, &raw->calls.functions)
        if (function->raw_frame != NO_ID)
            frame_wanted[function->raw_frame] = true;
    for (size_t i = raw->stacks.count; i-- > 1;) {
        StackNode node = raw->stacks.items[i].node;
        stack_wanted[node.parent] |= stack_wanted[i];
        frame_wanted[node.frame] |= stack_wanted[i];
    }

    SCOPED(named_frames_free) NamedFrames named = {0};
    TRY(name_frames(raw, frame_wanted, options, profile, &named));
    TRY(name_functions(raw, &named, profile));
    TRY(profile_label_functions(profile));
    for (size_t i = 1; i < raw->stacks.count; i++) {
        StackNode node = raw->stacks.items[i].node;
        FrameSpan span = named.spans[node.frame];
        stacks[i] = stacks[node.parent];
        for (uint32_t j = 0; stack_wanted[i] && j < span.count; j++)
            TRY(profile_add_stack(profile, stacks[i], named.frames.items[span.first + j],
                                  &stacks[i]));
        if (span.count > 1)
            TRY(raw_check_expansion(raw, profile, profile->stacks.count / INLINED_AS_ONE,
                                    raw->ending.whole_size));
    }
    return NULL;
}

// It comes before the heap, calls and system calls add their metrics, so all are sampled ones.
static Error *add_timelines(const RawProfile *raw, const uint32_t *stacks, uint32_t samples,
                            Profile *profile)
{
    VECTOR_EACH (metric, &profile->metrics)
        metric->timing = metric->is_wall ? TIMING_STRETCHES : TIMING_MOMENTS;
    VECTOR_EACH (sum, &raw->timed.sums) {
        const TimedKey *key = &sum->key;
        if (key->source != TIMED_SAMPLES)
            continue;
        Sample sample = {stacks[key->stack], key->thread};
        TRY(profile_add_timed_value(profile, key->detail, sample, key->time, sum->figures[0]));
        if (key->detail == 0)
            TRY(profile_add_timed_value(profile, samples, sample, key->time, sum->figures[1]));
    }
    return NULL;
}

// `samples` counts those of the first metric, which is CPU time unless that was turned off.
static Error *add_values(const RawProfile *raw, const uint32_t *stacks, Profile *profile)
{
    if (!profile->metrics.count)
        return NULL;
    uint32_t samples;
    TRY(profile_add_metric(profile, SAMPLES_METRIC, UNIT_COUNT, &samples));
    VECTOR_EACH (source, &raw->samples) {
        Sample sample = {stacks[source->key.stack], source->key.thread};
        if (source->key.is_base)
            TRY(profile_add_base_thread(profile, &sample.thread));
        else
            profile->metrics.items[source->key.metric].sample_count += (uint64_t)source->count;
        TRY(profile_add_value(profile, sample, source->key.metric, source->weight));
        if (source->key.metric == 0)
            TRY(profile_add_value(profile, sample, samples, source->count));
    }
    profile->metrics.items[samples].sample_count = profile->metrics.items[0].sample_count;
    return raw->timed.detail ? add_timelines(raw, stacks, samples, profile) : NULL;
}

static Moment moment_at(Edge edge)
{
    return (Moment){edge.is_set, edge.time, edge.name};
}

static void set_stretch(const RawProfile *raw, Profile *profile)
{
    const Window *window = &raw->window;
    profile->stretch = (Stretch){moment_at(window->from),
                                 raw->heap.is_at_end ? (Moment){0} : moment_at(window->to),
                                 raw->heap.peak_time, window->clock};
    if (window->since.is_set)
        profile_compare_since(profile, moment_at(window->since));
}

static Error *add_events(RawProfile *raw, int *fd, Profile *profile)
{
    TRY(call_index_finish(&raw->call_index, &raw->calls, profile));
    TimeRange range = {raw->window.from.time,
                       raw->window.to.is_set ? LARGER(raw->window.to.time, 1) : 0};
    return call_events_create(&raw->call_index, fd, range, &profile->events);
}

static Error *fill_profile(RawProfile *raw, const ReplayOptions *options, Profile *profile)
{
    TRY(add_caveats(raw, profile));
    // Nothing is looked up in these from here on, and naming needs the memory.
    hash_index_free(&raw->stacks.index);
    hash_index_free(&raw->frames.index);
    AUTO_FREE uint32_t *stacks = NULL;
    TRY(ALLOCATE(&stacks, raw->stacks.count));
    TRY(add_stacks(raw, options, profile, stacks));
    TRY(add_values(raw, stacks, profile));
    TRY(wall_values_finish(raw, profile));
    TRY(add_heap_values(raw, stacks, profile));
    TRY(add_call_values(raw, stacks, profile));
    TRY(add_syscall_values(raw, stacks, profile));
    set_stretch(raw, profile);
    return raw->window.since.is_set ? noise_measure_turnover(profile) : NULL;
}

Error *replay_source(Source *source, const ReplayOptions *options, Profile *profile)
{
    SCOPED(raw_free) RawProfile raw = {0};
    TRY(raw_read_file(&raw, source, options, profile));
    TRY(fill_profile(&raw, options, profile));
    return options->with_events && raw.call_index.record_count
               ? add_events(&raw, &source->fd, profile)
               : NULL;
}

Error *replay_trace(const char *path, const ReplayOptions *options, Profile *profile)
{
    SCOPED(source_close) Source source;
    TRY(source_open(&source, path));
    return replay_source(&source, options, profile);
}

Error *replay_folder(const char *path, const ReplayOptions *options, Profile *profile)
{
    SCOPED(raw_free) RawProfile raw = {0};
    TRY(raw_read_folder(&raw, path, options, profile));
    return fill_profile(&raw, options, profile);
}
