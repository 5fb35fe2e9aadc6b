#include "capture/jit_names.h"

#include "capture/sink.h"

void jit_names_free(JitNames *names)
{
    VECTOR_EACH (entry, &names->processes)
        jit_source_free(&entry->source);
    table_free(&names->processes);
}

static uint64_t with_generation(uint64_t address, const JitFunction *function)
{
    return address | (uint64_t)function->generation << TRACE_GENERATION_SHIFT;
}

static Error *write_symbol(Sink *sink, Image *image, uint64_t start, uint64_t size,
                           const char *name)
{
    TRY(sink_write_image(sink, image));
    TraceSymbol symbol = {image->written_id, start, size, name};
    return trace_write(sink->writer, &(TraceItem){TRACE_SYMBOL, .symbol = symbol}, NULL);
}

static Error *write_function(Sink *sink, Image *image, JitFunction *function)
{
    if (function->written_in == sink->segment)
        return NULL;
    function->written_in = sink->segment;
    return write_symbol(sink, image, with_generation(function->start, function), function->size,
                        function->name);
}

Error *jit_names_place(Sink *sink, Image *image, uint64_t time, uint64_t *address)
{
    JitEntry *entry;
    TRY(table_put(&sink->jit.processes, &image->id, &entry));
    JitSource *source = &entry->source;
    if (!source->image)
        jit_source_init(source, image);
    // One poll serves all the samples that were waiting when it was made.
    if (source->last_poll < time)
        TRY(jit_source_poll(source, clock_ns(CLOCK_MONOTONIC), false));
    JitFunction *function = jit_table_find(&source->table, *address, time);
    if (function) {
        *address = with_generation(*address, function);
        return write_function(sink, image, function);
    }
    JitGap *gap;
    TRY(table_put(&source->gaps, address, &gap));
    gap->time = gap->time ? gap->time : time;
    return NULL;
}

static Error *fill_gaps(Sink *sink, JitSource *source)
{
    for (size_t i = source->gaps.count; i-- > 0;) {
        JitGap gap = source->gaps.items[i];
        JitFunction *function = jit_table_find(&source->table, gap.address, gap.time);
        if (!function)
            continue;
        // The frame was written with no generation, so for a later one it needs a name of its own.
        TRY(function->generation ? write_symbol(sink, source->image, gap.address, 1, function->name)
                                 : write_function(sink, source->image, function));
        table_remove(&source->gaps, &gap.address);
    }
    return NULL;
}

Error *jit_names_catch_up(Sink *sink, bool is_last)
{
    for (size_t i = sink->jit.processes.count; i-- > 0;) {
        JitEntry *entry = &sink->jit.processes.items[i];
        bool has_ended = is_last || entry->source.image->is_idle;
        if (entry->source.gaps.count)
            TRY(jit_source_poll(&entry->source, clock_ns(CLOCK_MONOTONIC), has_ended));
        TRY(fill_gaps(sink, &entry->source));
        if (!has_ended)
            continue;
        if (entry->source.gaps.count)
            TRY(jit_source_reread(&entry->source));
        TRY(fill_gaps(sink, &entry->source));
        jit_source_free(&entry->source);
        uint32_t id = entry->image_id;
        table_remove(&sink->jit.processes, &id);
    }
    return NULL;
}
