#include "replay/reading.h"

#include <inttypes.h>

#include "base/file.h"
#include "object/demangle.h"
#include "replay/syscall_sums.h"

static void read_tracing(Calls *calls, TraceTracing source)
{
    calls->is_traced = true;
    calls->counts_only = source.flags & TRACE_COUNTS_ONLY;
    calls->cost = source.cost ? source.cost : calls->cost;
}

static Error *read_function(Reading *reading, const TraceFunction *source)
{
    RawCalls *calls = &reading->raw->calls;
    StringId name;
    TRY(strings_add(&reading->profile->strings, source->name, &name));
    RawFunctionKey key = {source->offset, source->kind, reading->modules.items[source->module],
                          name};
    uint32_t id, frame = NO_ID;
    TRY(table_intern(&calls->functions, &key, &id));
    // As a frame it is named, and packed, with all the others.
    if (key.kind == TRACE_FUNCTION_CODE)
        TRY(raw_add_frame(reading->raw, (RawFrame){key.offset, key.module}, &frame));
    calls->functions.items[id].raw_frame = frame;
    TRY(vector_push(&calls->defined, id));
    bool is_syscall = key.kind == TRACE_FUNCTION_SYSCALL;
    calls->has_own_functions |= !is_syscall;
    return vector_push(&reading->functions,
                       (SegmentFunction){id, key.kind != TRACE_FUNCTION_OFF_CPU, is_syscall});
}

static uint64_t on_clock(const Reading *reading, uint64_t time)
{
    time = LARGER(time, reading->shift) - reading->shift;
    return reading->start_time + SMALLER(time, UINT64_MAX - reading->start_time);
}

static Error *sum_up_to(const Reading *reading, CallSums *sums, Edge end, const CallRecord *record)
{
    sums->from = on_clock(reading, reading->raw->window.from.time);
    sums->to = end.is_set ? on_clock(reading, end.time) : UINT64_MAX;
    return sums->from < sums->to ? call_sums_add(sums, record) : NULL;
}

static Error *read_calls(Reading *reading, const TraceCalls *source)
{
    RawProfile *raw = reading->raw;
    uint32_t thread = reading->threads.items[source->thread];
    CallRecord record = {source,
                         &reading->functions,
                         reading->segment + 1,
                         thread,
                         reading->profile->threads.items[thread].key,
                         reading->first_segment + 1};
    raw->calls.has_times = raw->calls.has_own_functions;
    pass_time(reading, source->end_time);
    if (reading->options->skips_call_sums)
        return NULL;
    TRY(sum_up_to(reading, &raw->calls.sums, raw->window.to, &record));
    if (!raw->window.since.is_set)
        return NULL;
    return sum_up_to(reading, &raw->calls.base_sums, raw->window.since, &record);
}

static Error *read_calls_ahead(Reading *reading, const TraceCallsAhead *ahead)
{
    if (!reading->options->skips_call_sums || !trace_skip_calls(reading->reader, ahead))
        return NULL;
    reading->raw->calls.has_times = reading->raw->calls.has_own_functions;
    pass_time(reading, ahead->end_time);
    return call_index_add_records(&reading->raw->call_index, ahead->count, ahead->time);
}

static Error *add_count(RawCalls *calls, RawCountKey key, uint64_t count)
{
    RawCount *sum;
    TRY(table_put(&calls->counts, &key, &sum));
    sum->count += count;
    return NULL;
}

static Error *read_count(Reading *reading, const TraceCallCount *source)
{
    RawProfile *raw = reading->raw;
    RawCountKey key = {reading->stacks.items[source->stack],
                       reading->functions.items[source->function].id,
                       reading->threads.items[source->thread]};
    raw->calls.has_counts = true;
    uint64_t time = pass_time(reading, source->time);
    const Window *window = &raw->window;
    if (!window_holds(window, time))
        return NULL;
    TRY(add_count(&raw->calls, key, source->count));
    key.is_base = true;
    return time < window->since.time ? add_count(&raw->calls, key, source->count) : NULL;
}

static Error *find_traced(Reading *reading, uint32_t module, uint32_t *id)
{
    uint32_t raw = reading->modules.items[module];
    Calls *calls = &reading->profile->calls;
    TRY(table_intern(&reading->traced_modules, &raw, id));
    TRY(vector_resize(&calls->modules, reading->traced_modules.count));
    calls->modules.items[*id].path = (StringId)reading->raw->modules.items[raw].key.path;
    return NULL;
}

static Error *read_patched(Reading *reading, TracePatched source)
{
    uint32_t id;
    TRY(find_traced(reading, source.module, &id));
    TracedModule *module = &reading->profile->calls.modules.items[id];
    module->functions = source.functions;
    module->library_calls = source.library_calls;
    return NULL;
}

static Error *read_left_out(Reading *reading, const TraceLeftOut *source)
{
    Profile *profile = reading->profile;
    LeftOut function = {.offset = source->offset};
    TRY(find_traced(reading, source->module, &function.module));
    LeftOutKey key = {source->offset, function.module};
    TRY(strings_add(&profile->strings, source->symbol, &key.symbol));
    if (table_find(&reading->left_out, &key))
        return NULL;
    TRY(table_intern(&reading->left_out, &key, &(uint32_t){0}));
    TracedModule *module = &profile->calls.modules.items[function.module];
    module->left_out++;
    Demangled names;
    if (source->symbol && *source->symbol)
        TRY(demangle(&profile->strings, source->symbol, &names));
    else
        TRY(strings_add_format(&profile->strings, &names.signature, "%s+0x%" PRIx64,
                               path_base_name(profile_text(profile, module->path)),
                               source->offset));
    function.name = names.signature;
    TRY(strings_add(&profile->strings, source->reason, &function.reason));
    return vector_push(&profile->calls.left_out, function);
}

Error *read_call_item(Reading *reading, const TraceItem *item)
{
    switch (item->kind) {
    case TRACE_TRACING:
        read_tracing(&reading->profile->calls, item->tracing);
        return NULL;
    case TRACE_FUNCTION:
        return read_function(reading, &item->function);
    case TRACE_CALLS:
        return read_calls(reading, &item->calls);
    case TRACE_CALLS_AHEAD:
        return read_calls_ahead(reading, &item->calls_ahead);
    case TRACE_CALL_COUNT:
        return read_count(reading, &item->call_count);
    case TRACE_SYSCALLS:
        reading->raw->calls.syscalls.is_recorded = true;
        reading->raw->calls.syscalls.tracing = item->syscalls;
        return NULL;
    case TRACE_SYSCALL:
        return read_syscall(reading, &item->syscall);
    case TRACE_PATCHED:
        return read_patched(reading, item->patched);
    case TRACE_LEFT_OUT:
        return read_left_out(reading, &item->left_out);
    default:
        return NULL;
    }
}
