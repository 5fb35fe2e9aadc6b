#include "replay/reading.h"

#include <ctype.h>

#include "base/text.h"
#include "replay/attachments.h"
#include "replay/wall_values.h"

static const char CPU_METRIC[] = "cpu";

void reading_free(Reading *reading)
{
    vector_free(&reading->metrics);
    vector_free(&reading->modules);
    vector_free(&reading->threads);
    vector_free(&reading->frames);
    vector_free(&reading->stacks);
    vector_free(&reading->functions);
    table_free(&reading->traced_modules);
    table_free(&reading->left_out);
}

static Error *add_command(Profile *profile, Bytes words)
{
    enum { LONGEST_COMMAND = 1 << 20 };
    SCOPED(buffer_free) Buffer line = {0};
    for (Cursor cursor = cursor_over(words); cursor_left(&cursor);) {
        buffer_put_text(&line, buffer_size(&line) ? " " : "");
        if (cursor.offset > LONGEST_COMMAND) {
            buffer_put_text(&line, "...");
            break;
        }
        text_quote_for_shell(&line, cursor_string(&cursor));
    }
    TRY(strings_add(&profile->strings, buffer_text(&line), &profile->recording.command));
    return buffer_check(&line);
}

static Error *read_recording(Reading *reading, const TraceRecording *source)
{
    reading->metrics.count = reading->modules.count = reading->threads.count = 0;
    reading->frames.count = reading->stacks.count = reading->functions.count = 0;
    TRY(vector_push(&reading->stacks, STACK_ROOT));
    if (source->flags & TRACE_SUPPLEMENT) {
        if (!reading->raw->recorded_size)
            reading->raw->recorded_size = trace_reader_ending(reading->reader).segment_start;
        return NULL;
    }
    reading->segment = ++reading->raw->segment_count;
    reading->raw->recorded_size = 0;
    reading->has_end = false;
    if (reading->segment_count++)
        return NULL;
    reading->first_segment = reading->segment;
    reading->raw->is_live = reading->options->is_live;
    reading->raw->flags = source->flags;
    reading->raw->stack_bytes = source->stack_bytes;
    reading->start_time = reading->last_time = trace_segment_start(source);
    Recording *recording = &reading->profile->recording;
    Strings *strings = &reading->profile->strings;
    if (!reading->ledger) {
        recording->dropped_ns = reading->start_time - source->start_time;
        recording->start_unix_ns = source->start_unix_time + recording->dropped_ns;
    }
    recording->by_ptrace = source->flags & TRACE_WITHOUT_PERF;
    recording->kernel_sampled = source->flags & TRACE_KERNEL_SAMPLED;
    TRY(strings_add(strings, source->recorder, &recording->recorder));
    TRY(strings_add(strings, source->architecture, &recording->architecture));
    TRY(strings_add(strings, source->host, &recording->host));
    TRY(strings_add(strings, source->kernel, &recording->kernel));
    return add_command(reading->profile, source->command);
}

static Error *read_metric(Reading *reading, const TraceMetric *source)
{
    enum { MOST_METRICS = 256 };
    Profile *profile = reading->profile;
    if (profile->metrics.count >= MOST_METRICS)
        return error_new("%s has more than %d metrics, which is the limit; record fewer events",
                         profile_text(profile, profile->recording.path), MOST_METRICS);
    // It was not sampled, and counts as a metric only if a sample turns up all the same.
    if (strcmp(source->name, CPU_METRIC) == 0 && !source->frequency && !source->period)
        return vector_push(&reading->metrics, NO_ID);
    uint32_t id;
    TRY(profile_add_metric(profile, source->name,
                           source->unit <= UNIT_BYTES ? source->unit : UNIT_COUNT, &id));
    profile->metrics.items[id].frequency = source->frequency;
    profile->metrics.items[id].period = source->period;
    wall_values_see_metric(reading->raw, profile, id);
    return vector_push(&reading->metrics, id);
}

static Error *fill_identity(Reading *reading, const TraceModule *source, RawModule *module)
{
    ObjectIdentity *identity = &module->identity;
    *identity = (ObjectIdentity){profile_text(reading->profile, (StringId)module->key.path),
                                 module->key.build_id, source->file_size, source->file_time,
                                 SMALLER(source->range_count, MOST_CODE_RANGES)};
    for (size_t i = 0; i < identity->range_count; i++) {
        TraceRange range = source->ranges[i];
        identity->ranges[i] = (CodeRange){range.offset, range.size, range.address};
    }
    if (!source->image.size)
        return NULL;
    identity->image.data =
        arena_copy(&reading->profile->arena, source->image.data, source->image.size);
    identity->image.size = source->image.size;
    return identity->image.data ? NULL : error_no_memory();
}

static Error *read_module(Reading *reading, const TraceModule *source)
{
    StringId path;
    TRY(strings_add(&reading->profile->strings, source->path, &path));
    RawModuleKey key = {build_id_from(source->build_id),
                        SMALLER(source->kind, TRACE_MODULE_UNKNOWN), path};
    if (!key.build_id.size)
        key.version = source->kind == TRACE_MODULE_JIT ? source->serial : source->file_time;
    // Their addresses mean something else after a reboot, or in another recording.
    if (key.kind == TRACE_MODULE_KERNEL || key.kind == TRACE_MODULE_JIT)
        key.version ^= (uint64_t)reading->recorder << 32;
    uint32_t id;
    TRY(table_intern(&reading->raw->modules, &key, &id));
    RawModule *module = &reading->raw->modules.items[id];
    if (!module->identity.path || (!module->identity.size && source->file_size))
        TRY(fill_identity(reading, source, module));
    return vector_push(&reading->modules, id);
}

static RawModule *module_at(const Reading *reading, uint32_t id)
{
    return &reading->raw->modules.items[reading->modules.items[id]];
}

static void read_mapping(Reading *reading, const TraceMapping *source)
{
    TraceMapping *known = &module_at(reading, source->module)->mapping;
    if (!known->size)
        *known = *source;
    uint64_t end = LARGER(known->offset + known->size, source->offset + source->size);
    if (source->offset < known->offset) {
        known->start -= known->offset - source->offset;
        known->offset = source->offset;
    }
    known->size = end - known->offset;
}

static Error *read_thread(Reading *reading, const TraceThread *source)
{
    Profile *profile = reading->profile;
    uint32_t process, id;
    TRY(table_intern(&profile->processes, &((TaskKey){source->pid, source->process_start_time}),
                     &process));
    TRY(strings_add(&profile->strings, source->process_name,
                    &profile->processes.items[process].name));
    Thread thread = {{source->tid, source->start_time}, .process = process};
    TRY(strings_add(&profile->strings, source->name, &thread.name));
    TRY(profile_add_thread(profile, &thread, &id));
    return vector_push(&reading->threads, id);
}

static Error *read_frame(Reading *reading, TraceFrame source)
{
    RawFrame frame = {source.offset, reading->modules.items[source.module]};
    uint32_t id;
    TRY(raw_add_frame(reading->raw, frame, &id));
    return vector_push(&reading->frames, id);
}

static Error *read_stack(Reading *reading, TraceStack source)
{
    RawProfile *raw = reading->raw;
    StackNode node = {reading->stacks.items[source.parent], reading->frames.items[source.frame]};
    uint32_t id;
    TRY(table_intern(&raw->stacks, &node, &id));
    RawFrame frame = raw->frames.items[node.frame];
    bool is_cut = raw->modules.items[frame.module].key.kind == TRACE_MODULE_MARKER &&
                  frame.offset < COUNT_OF(raw->cuts);
    raw->stacks.items[id].cut =
        is_cut ? (uint32_t)frame.offset : raw->stacks.items[node.parent].cut;
    return vector_push(&reading->stacks, id);
}

static Error *read_sample(Reading *reading, const TraceSample *source)
{
    RawProfile *raw = reading->raw;
    uint32_t *metric = &reading->metrics.items[source->metric];
    if (*metric == NO_ID)
        TRY(profile_add_metric(reading->profile, CPU_METRIC, UNIT_NANOSECONDS, metric));
    RawSampleKey key = {reading->stacks.items[source->stack],
                        reading->threads.items[source->thread], *metric};
    if (reading->profile->metrics.items[key.metric].is_wall)
        return wall_values_add_stretch(raw, key, pass_time(reading, source->time), source->weight);
    reading->profile->recording.samples++;
    raw->sampled_cpu += key.metric == 0 ? source->weight : 0;
    raw->cuts[raw->stacks.items[key.stack].cut]++;
    uint64_t time = pass_time(reading, source->time);
    const Window *window = &raw->window;
    if (!window_holds(window, time))
        return NULL;
    TRY(raw_add_sample(raw, key, source->weight));
    if (raw->timed.detail)
        TRY(timed_values_add(&raw->timed,
                             (TimedSum){{time, key.stack, key.thread, TIMED_SAMPLES, key.metric},
                                        {(int64_t)source->weight, 1}}));
    key.is_base = true;
    return time < window->since.time ? raw_add_sample(raw, key, source->weight) : NULL;
}

static void read_heap(Heap *heap, TraceHeap source)
{
    heap->is_recorded = true;
    heap->is_estimated |= source.interval > 1;
    heap->interval = LARGER(heap->interval, source.interval);
    heap->short_life = source.short_life;
}

static Error *read_heap_change(Reading *reading, TraceHeapChange change)
{
    RawProfile *raw = reading->raw;
    if (change.flags & TRACE_RESTATED) {
        if (reading->segment_count > 1)
            return NULL;
        change.allocated = change.short_lived = (TraceAmount){0};
    }
    Sample key = {reading->stacks.items[change.stack], reading->threads.items[change.thread]};
    int64_t *cut = &raw->heap_cuts[raw->stacks.items[key.stack].cut];
    *cut = value_add(*cut, change.allocated.bytes);
    if (reading->ledger)
        TRY(ledger_add(reading->ledger, key, &change));
    return raw_add_heap_change(raw, key, &change, pass_time(reading, change.time),
                               reading->profile);
}

static Error *read_resident(Reading *reading, TraceResident resident)
{
    RawProfile *raw = reading->raw;
    uint64_t time = pass_time(reading, resident.time);
    return reading->ledger
               ? ledger_set_resident(reading->ledger, raw, resident.bytes, time, reading->profile)
               : history_add_resident(&raw->history, resident.bytes, time, reading->profile);
}

// Each file of a folder may say the same with other numbers.
static Error *read_note(Reading *reading, const char *text)
{
    enum { MOST_NOTES = 20 };
    uint64_t shape = 0;
    for (const char *at = text; *at; at++)
        shape = isalpha((unsigned char)*at) ? shape * 131 + (uint64_t)*at : shape;
    RawProfile *raw = reading->raw;
    if (reading->ledger) {
        if (raw->note_shapes.count >= MOST_NOTES || table_find(&raw->note_shapes, &shape))
            return NULL;
        TRY(table_intern(&raw->note_shapes, &shape, &(uint32_t){0}));
    }
    return profile_add_note(reading->profile, "%s", text);
}

static Error *read_symbol(Reading *reading, const TraceSymbol *source)
{
    RawSymbol symbol = {source->start, source->size};
    TRY(strings_add(&reading->profile->strings, source->name, &symbol.name));
    TRY(strings_add(&reading->profile->strings, source->owner, &symbol.owner));
    RawModule *module = module_at(reading, source->module);
    size_t known = module->symbols.count;
    TRY(table_intern(&module->symbols, &symbol, &(uint32_t){0}));
    reading->raw->symbol_count += module->symbols.count - known;
    return NULL;
}

static void read_loss(Reading *reading, TraceLoss loss)
{
    Recording *recording = &reading->profile->recording;
    recording->lost += loss.kind == TRACE_LOST_SAMPLES ? loss.count : 0;
    recording->throttled += loss.kind == TRACE_THROTTLED ? loss.count : 0;
    reading->raw->lost_changes += loss.kind == TRACE_LOST_CHANGES ? loss.count : 0;
    reading->profile->heap.lost += loss.kind == TRACE_LOST_HEAP ? loss.count : 0;
    reading->profile->calls.lost += loss.kind == TRACE_LOST_CALLS ? loss.count : 0;
    reading->raw->lost_switches += loss.kind == TRACE_LOST_SWITCHES ? loss.count : 0;
    reading->raw->calls.syscalls.lost += loss.kind == TRACE_LOST_SYSCALLS ? loss.count : 0;
    reading->raw->other_losses += loss.kind > TRACE_LOST_SYSCALLS ? loss.count : 0;
}

static void read_end(Reading *reading, const TraceEnd *end)
{
    reading->has_end = true;
    reading->end = *end;
    reading->last_time = LARGER(reading->last_time, end->time);
}

void reading_add_usage(const Reading *reading)
{
    Recording *recording = &reading->profile->recording;
    const TraceEnd *end = &reading->end;
    recording->user_ns += end->user_time - SMALLER(end->user_time, reading->earlier.user_time);
    recording->system_ns +=
        end->system_time - SMALLER(end->system_time, reading->earlier.system_time);
    recording->peak_rss = LARGER(recording->peak_rss, end->peak_rss);
}

void reading_tell_ending(const Reading *reading)
{
    Recording *recording = &reading->profile->recording;
    const TraceEnd *end = &reading->end;
    recording->has_ended = end->flags & (TRACE_TARGET_EXITED | TRACE_TARGET_GONE);
    recording->exited = end->flags & TRACE_TARGET_EXITED;
    recording->killed = end->flags & TRACE_TARGET_KILLED;
    recording->exit_status = (int)(end->exit_status & 0xff);
    reading->raw->reached_size = end->flags & TRACE_SIZE_REACHED;
}

static Error *read_item(Reading *reading, const TraceItem *item)
{
    switch (item->kind) {
    case TRACE_SAMPLE:
        return read_sample(reading, &item->sample);
    case TRACE_HEAP_CHANGE:
        return read_heap_change(reading, item->heap_change);
    case TRACE_STACK:
        return read_stack(reading, item->stack);
    case TRACE_FRAME:
        return read_frame(reading, item->frame);
    case TRACE_RECORDING:
        return read_recording(reading, &item->recording);
    case TRACE_METRIC:
        return read_metric(reading, &item->metric);
    case TRACE_MODULE:
        return read_module(reading, &item->module);
    case TRACE_THREAD:
        return read_thread(reading, &item->thread);
    case TRACE_SYMBOL:
        return read_symbol(reading, &item->symbol);
    case TRACE_NOTE:
        return read_note(reading, item->note);
    case TRACE_ATTACHMENT:
        return attachments_add_part(reading->raw, reading->modules.items[item->attachment.module],
                                    &item->attachment, reading->options->with_code,
                                    &reading->profile->strings);
    case TRACE_RESIDENT:
        return read_resident(reading, item->resident);
    case TRACE_MARK:
        return history_add_mark(&reading->raw->history, &item->mark,
                                pass_time(reading, item->mark.time), reading->profile);
    case TRACE_HEAP:
        read_heap(&reading->profile->heap, item->heap);
        break;
    case TRACE_MAPPING:
        read_mapping(reading, &item->mapping);
        break;
    case TRACE_LOSS:
        read_loss(reading, item->loss);
        break;
    case TRACE_EARLIER:
        if (reading->segment_count == 1)
            reading->earlier = item->earlier;
        break;
    case TRACE_END:
        read_end(reading, &item->end);
        break;
    default:
        return read_call_item(reading, item);
    }
    return NULL;
}

// Compression lets a few bytes stand for millions of frames. No recording comes near this bound.
Error *raw_check_expansion(const RawProfile *raw, const Profile *profile, uint64_t entries,
                           uint64_t bytes_read)
{
    enum { FREE_ENTRIES = 2 << 20, ENTRIES_FOR_EACH_BYTE = 256 };
    uint64_t size = raw->folder_size ?: LARGER(profile->recording.file_size, bytes_read);
    if (entries <= FREE_ENTRIES || entries - FREE_ENTRIES <= size * ENTRIES_FOR_EACH_BYTE)
        return NULL;
    return error_new("%s defines more than the limit for a file of its size, so it is damaged; get "
                     "a whole copy, or record again",
                     profile_text(profile, profile->recording.path));
}

// Each thing counts by about the memory that it takes, a stack being one.
static uint64_t count_entries(const Reading *reading)
{
    enum { BYTES_AS_ONE = 32, TEXT_AS_ONE = 8, TIMED_AS_ONE = 2, ENTRIES_OF_MODULE = 16 };
    const RawProfile *raw = reading->raw;
    const Profile *profile = reading->profile;
    uint64_t of_segment = reading->stacks.count + reading->frames.count + reading->modules.count +
                          reading->threads.count + reading->metrics.count;
    uint64_t lasting = raw->stacks.count + raw->frames.count + raw->symbol_count +
                       raw->heap.sites.count + profile->snapshots.count + profile->threads.count +
                       raw->modules.count * ENTRIES_OF_MODULE + raw->attachments.count;
    // A list of all samples by time is as long as was asked for.
    uint64_t sums =
        raw->samples.count + (raw->timed.step ? raw->timed.sums.count : 0) / TIMED_AS_ONE;
    uint64_t bytes = (raw->attached_size + profile->arena.total) / BYTES_AS_ONE +
                     profile->strings.arena.total / TEXT_AS_ONE;
    uint64_t of_calls = raw->calls.defined.count + raw->calls.counts.count +
                        call_sums_size(&raw->calls.sums) + profile->calls.left_out.count +
                        call_index_size(&raw->call_index) + raw->calls.syscalls.sums.count;
    return LARGER(of_segment, lasting + sums + bytes) + of_calls;
}

Error *reading_take(Reading *reading, const TraceItem *item)
{
    enum { SAMPLES_BETWEEN_CHECKS = 256 };
    TRY(read_item(reading, item));
    if (item->kind == TRACE_SAMPLE && ++reading->sample_count % SAMPLES_BETWEEN_CHECKS)
        return NULL;
    return raw_check_expansion(reading->raw, reading->profile, count_entries(reading),
                               trace_reader_ending(reading->reader).whole_size);
}
