#include "replay/syscall_sums.h"

#include "profile/comparison.h"

static Error *add_to_sum(RawSyscalls *syscalls, RawCountKey key, const TraceSyscall *source)
{
    RawSyscallSum *sum;
    TRY(table_put(&syscalls->sums, &key, &sum));
    sum->figures[SYSCALL_COUNT]++;
    sum->figures[SYSCALL_TIME] += source->duration;
    sum->figures[SYSCALL_ERRORS] += source->error != 0;
    return NULL;
}

Error *read_syscall(Reading *reading, const TraceSyscall *source)
{
    RawProfile *raw = reading->raw;
    RawSyscalls *syscalls = &raw->calls.syscalls;
    RawCountKey key = {reading->stacks.items[source->stack],
                       reading->functions.items[source->function].id,
                       reading->threads.items[source->thread]};
    uint32_t cut = raw->stacks.items[key.stack].cut;
    syscalls->is_recorded = true;
    syscalls->too_deep += cut == TRACE_CUT_TOO_DEEP;
    syscalls->without_stack += cut == TRACE_CUT_NO_STACK;
    uint64_t time = pass_time(reading, source->microseconds * NS_PER_US);
    const Window *window = &raw->window;
    if (!window_holds(window, time))
        return NULL;
    TRY(add_to_sum(syscalls, key, source));
    TRY(timed_values_add(&raw->timed,
                         (TimedSum){{time, key.stack, key.thread, TIMED_SYSCALLS, key.function},
                                    {1, (int64_t)source->duration, source->error != 0}}));
    key.is_base = true;
    return time < window->since.time ? add_to_sum(syscalls, key, source) : NULL;
}

Error *add_syscall_frame(Profile *profile, StringId name, uint32_t *frame)
{
    Module module = {MODULE_KERNEL};
    TRY(strings_add(&profile->strings, "[syscall]", &module.name));
    module.path = module.name;
    uint32_t id = 0;
    while (id < profile->modules.count && profile->modules.items[id].path != module.path)
        id++;
    if (id == profile->modules.count)
        TRY(vector_push(&profile->modules, module));
    Frame made = {0};
    TRY(profile_add_function(profile, &(Function){{id, name}, name}, &made.function));
    return table_intern(&profile->frames, &made, frame);
}

static Error *add_notes(const RawSyscalls *syscalls, Profile *profile)
{
    if (syscalls->lost)
        TRY(profile_add_note(profile, TRACE_LOST_SYSCALLS_NOTE,
                             units_count((int64_t)syscalls->lost).text));
    if (syscalls->tracing.tracer == TRACE_BY_PTRACE)
        return profile_add_note_on(profile, TOPIC_SYSCALLS,
                                   "system calls were traced with ptrace, which adds some "
                                   "microseconds to the time of each");
    if (syscalls->too_deep)
        TRY(profile_add_note_on(
            profile, TOPIC_SYSCALLS,
            "the stacks of %s system calls are truncated at %s; record with a "
            "larger --syscall-stack, or with --syscall-tracer ptrace",
            units_count((int64_t)syscalls->too_deep).text,
            units_format(UNIT_BYTES, (int64_t)syscalls->tracing.stack_bytes).text));
    if (syscalls->without_stack)
        TRY(profile_add_note_on(profile, TOPIC_SYSCALLS,
                                "%s system calls are counted without a stack or a time: they began "
                                "before the recording, or their entries were lost",
                                units_count((int64_t)syscalls->without_stack).text));
    return profile_add_note_on(profile, TOPIC_CALLS,
                               "system calls came from tracepoints, which see no paths or buffers "
                               "but those on the stack; --syscall-tracer ptrace reads them all");
}

static Error *add_timelines(const RawProfile *raw, const uint32_t *stacks, const uint32_t *metrics,
                            Profile *profile)
{
    VECTOR_EACH (sum, &raw->timed.sums) {
        if (sum->key.source != TIMED_SYSCALLS)
            continue;
        Sample sample = {.thread = sum->key.thread};
        TRY(profile_add_stack(profile, stacks[sum->key.stack],
                              raw->calls.functions.items[sum->key.detail].frame, &sample.stack));
        for (size_t i = 0; i < SYSCALL_FIGURES; i++)
            TRY(profile_add_timed_value(profile, metrics[i], sample, sum->key.time,
                                        sum->figures[i]));
    }
    return NULL;
}

Error *add_syscall_values(const RawProfile *raw, const uint32_t *stacks, Profile *profile)
{
    const RawSyscalls *syscalls = &raw->calls.syscalls;
    if (!syscalls->is_recorded)
        return NULL;
    uint32_t metrics[SYSCALL_FIGURES];
    for (size_t i = 0; i < SYSCALL_FIGURES; i++) {
        TRY(profile_add_metric(profile, SYSCALL_METRICS[i],
                               i == SYSCALL_TIME ? UNIT_NANOSECONDS : UNIT_COUNT, &metrics[i]));
        profile->metrics.items[metrics[i]].is_of_syscalls = true;
        profile->metrics.items[metrics[i]].timing =
            raw->timed.detail ? TIMING_MOMENTS : TIMING_NONE;
    }
    VECTOR_EACH (sum, &syscalls->sums) {
        Sample sample = {.thread = sum->key.thread};
        TRY(profile_add_stack(profile, stacks[sum->key.stack],
                              raw->calls.functions.items[sum->key.function].frame, &sample.stack));
        if (sum->key.is_base)
            TRY(profile_add_base_thread(profile, &sample.thread));
        for (size_t i = 0; i < SYSCALL_FIGURES; i++)
            TRY(profile_add_value(profile, sample, metrics[i], (int64_t)sum->figures[i]));
    }
    TRY(add_timelines(raw, stacks, metrics, profile));
    return add_notes(syscalls, profile);
}
