#include "replay/raw.h"

#include "replay/attachments.h"
#include "replay/heap_values.h"
#include "replay/reading.h"

void raw_free(RawProfile *raw)
{
    VECTOR_EACH (module, &raw->modules) {
        table_free(&module->symbols);
        merged_names_free(&module->merged_names);
    }
    table_free(&raw->note_shapes);
    table_free(&raw->modules);
    table_free(&raw->frames);
    table_free(&raw->stacks);
    table_free(&raw->samples);
    table_free(&raw->timed.sums);
    heap_sites_free(&raw->heap);
    raw_calls_free(&raw->calls);
    call_index_free(&raw->call_index);
    attachments_free(raw);
}

Error *raw_add_frame(RawProfile *raw, RawFrame frame, uint32_t *id)
{
    size_t known = raw->frames.count;
    TRY(table_intern(&raw->frames, &frame, id));
    raw->modules.items[frame.module].frame_count += raw->frames.count - known;
    return NULL;
}

Error *raw_add_sample(RawProfile *raw, RawSampleKey key, uint64_t weight)
{
    RawSample *sample;
    TRY(table_put(&raw->samples, &key, &sample));
    sample->weight = value_add(sample->weight, (int64_t)weight);
    sample->count++;
    return NULL;
}

Error *raw_add_heap_change(RawProfile *raw, Sample key, const TraceHeapChange *change,
                           uint64_t time, Profile *profile)
{
    TRY(heap_sites_add(&raw->heap, &raw->window, &raw->history, key, change, time));
    TRY(time_heap_change(raw, key, change, time));
    return history_add_change(&raw->history, change, time, profile);
}

Error *raw_start(RawProfile *raw, const ReplayOptions *options)
{
    timed_values_start(&raw->timed, options->times, raw->window.from.time);
    return table_intern(&raw->stacks, &((StackNode){NO_ID, NO_ID}), &(uint32_t){0});
}

Error *raw_finish(RawProfile *raw, Profile *profile)
{
    Recording *recording = &profile->recording;
    recording->truncated = recording->samples - raw->cuts[0];
    timed_values_sort(&raw->timed);
    profile->time_step = raw->timed.step;
    TRY(history_finish(&raw->history, profile));
    TRY(heap_sites_finish(&raw->heap, &raw->window, &raw->history, recording->duration_ns));
    return attachments_finish(raw, profile);
}

bool raw_has_measurements(const RawProfile *raw, const Profile *profile)
{
    return profile->metrics.count || profile->heap.is_recorded || profile->calls.is_traced ||
           raw->calls.has_times || raw->calls.has_counts;
}

Error *raw_read(RawProfile *raw, TraceReader *reader, const ReplayOptions *options,
                Profile *profile)
{
    SCOPED(reading_free) Reading reading = {raw, profile, options, reader};
    TRY(raw_start(raw, options));
    enum { ITEMS_BETWEEN_REPORTS = 1 << 14 };
    TraceItem item;
    size_t count = 0;
    do {
        TRY(trace_read(reader, &item));
        TRY(reading_take(&reading, &item));
        if (options->with_events)
            TRY(call_index_add(&raw->call_index, &item, &reading.threads, &raw->calls, profile));
        // One record of calls holds thousands.
        if (options->progress && (count++ % ITEMS_BETWEEN_REPORTS == 0 || item.kind == TRACE_CALLS))
            options->progress(options->progress_context, "reading the trace",
                              units_percent((int64_t)trace_reader_ending(reader).whole_size,
                                            (int64_t)profile->recording.file_size));
    } while (item.kind != TRACE_NOTHING);

    Recording *recording = &profile->recording;
    reading_add_usage(&reading);
    reading_tell_ending(&reading);
    raw->has_end = reading.has_end;
    raw->ending = trace_reader_ending(reader);
    recording->format_version = raw->ending.version;
    recording->complete = raw->has_end && raw->ending.condition == TRACE_WHOLE;
    recording->duration_ns = reading.last_time - reading.start_time;
    if (!raw->recorded_size)
        raw->recorded_size = raw->ending.whole_size;
    return raw_finish(raw, profile);
}
