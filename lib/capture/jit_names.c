#include "capture/jit_names.h"

#include <stdio.h>

#include "capture/sink.h"

enum {
    MOST_ANCESTORS = 8,
    // Code that has been replaced so often shares this generation, and gets no name.
    LAST_GENERATION = (1 << (64 - TRACE_GENERATION_SHIFT)) - 1,
};

void jit_names_free(JitNames *names)
{
    VECTOR_EACH (entry, &names->processes)
        jit_source_free(&entry->source);
    table_free(&names->processes);
}

static uint64_t with_generation(uint64_t address, const JitFunction *function)
{
    return address | (uint64_t)SMALLER(function->generation, (uint32_t)LAST_GENERATION)
                         << TRACE_GENERATION_SHIFT;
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
    if (function->written_in == sink->segment || function->generation >= LAST_GENERATION)
        return NULL;
    function->written_in = sink->segment;
    return write_symbol(sink, image, with_generation(function->start, function), function->size,
                        function->name);
}

// The function is NULL while the files may hold a later one for the address.
static Error *look_up(Sink *sink, Image *image, uint64_t time, uint64_t address,
                      JitFunction **function)
{
    JitEntry *entry;
    TRY(table_put(&sink->jit.processes, &image->id, &entry));
    JitSource *source = &entry->source;
    if (!source->image)
        jit_source_init(source, image);
    // One poll serves all the samples that were waiting when it was made.
    if (source->last_poll < time)
        TRY(jit_source_poll(source, clock_ns(CLOCK_MONOTONIC), false));
    bool is_current = !source->is_behind && !source->table.is_full;
    *function = is_current ? jit_table_find(&source->table, address, time) : NULL;
    return NULL;
}

Error *jit_names_place(Sink *sink, Image **image, uint64_t time, uint64_t *address)
{
    // What a process has not named itself, it may have inherited as it was at the fork.
    Image *owner = *image;
    uint64_t when = time;
    for (size_t i = 0; owner && i <= MOST_ANCESTORS; i++) {
        JitFunction *function;
        TRY(look_up(sink, owner, when, *address, &function));
        if (function) {
            *image = owner;
            *address = with_generation(*address, function);
            TRY(sink_write_image(sink, owner));
            return write_function(sink, owner, function);
        }
        when = owner->process_start;
        owner = owner->parent;
    }
    JitEntry *entry;
    TRY(table_put(&sink->jit.processes, &(*image)->id, &entry));
    JitGap *gap;
    TRY(table_put(&entry->source.gaps, address, &gap));
    gap->time = gap->time ? gap->time : time;
    return NULL;
}

static Error *note_trouble(Sink *sink, const JitSource *source)
{
    if (!source->trouble || !source->gaps.count)
        return NULL;
    char note[200];
    snprintf(note, sizeof note,
             "generated code of process %u has no names: its perf map or jitdump file %s",
             source->image->pid, source->trouble);
    return sink_note(sink, note);
}

static Error *fill_gaps(Sink *sink, JitSource *source)
{
    if (source->is_behind || source->table.is_full)
        return NULL;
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
        TRY(note_trouble(sink, &entry->source));
        jit_source_free(&entry->source);
        uint32_t id = entry->image_id;
        table_remove(&sink->jit.processes, &id);
    }
    return NULL;
}
