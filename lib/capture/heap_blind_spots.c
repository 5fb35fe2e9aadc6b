#include "capture/heap_blind_spots.h"

#include "base/file.h"
#include "object/traits.h"

enum { MOST_NOTES = 8, OUTCOME_BITS = 3 };
static const uint64_t SETTLING_TIME = 3 * NS_PER_SECOND;

void heap_blind_spots_free(HeapBlindSpots *spots)
{
    table_free(&spots->watched);
    table_free(&spots->judged);
}

Error *heap_blind_spots_see_exec(HeapBlindSpots *spots, uint32_t pid)
{
    WatchedProgram *program;
    TRY(table_put(&spots->watched, &pid, &program));
    *program = (WatchedProgram){pid};
    return NULL;
}

void heap_blind_spots_see_runtime(HeapBlindSpots *spots, uint32_t pid)
{
    WatchedProgram *program = table_find(&spots->watched, &pid);
    if (program)
        program->has_runtime = true;
}

void heap_blind_spots_see_custom(HeapBlindSpots *spots, uint32_t pid)
{
    WatchedProgram *program = table_find(&spots->watched, &pid);
    if (program)
        program->reports_blocks = true;
}

void heap_blind_spots_see_patch(HeapBlindSpots *spots, uint32_t pid)
{
    WatchedProgram *program = table_find(&spots->watched, &pid);
    if (program)
        program->is_patched = true;
}

void heap_blind_spots_forget_vacant(HeapBlindSpots *spots, const Images *images)
{
    for (size_t i = spots->judged.count; i-- > 0;) {
        uint64_t key = spots->judged.items[i];
        if (images->all.items[key >> OUTCOME_BITS]->is_vacant)
            table_remove(&spots->judged, &key);
    }
}

static Error *describe(const char *name, ObjectTraits traits, WatchedProgram program, char **note)
{
    if (traits.is_go)
        return memory_format(note,
                             "%s is a Go program, and Go's own heap is not seen; profile that with "
                             "Go's runtime/pprof",
                             name);
    if (!program.has_runtime && traits.holds_runtime)
        return memory_format(note,
                             "%s has the runtime but did not reach the recorder, so none of its "
                             "allocations are seen; keep DPROF_RECORDING in its environment, and "
                             "if it starts in namespaces of its own, run dprof inside them",
                             name);
    if (!program.has_runtime && traits.is_static)
        return memory_format(note,
                             "%s is linked statically, so none of its allocations are seen; link "
                             "the static runtime into it, as dprof-heap(7) shows",
                             name);
    if (!program.has_runtime)
        return memory_format(note,
                             "%s did not load the runtime, so none of its allocations are seen; it "
                             "must be 64-bit, not setuid, and keep LD_PRELOAD and "
                             "DPROF_RECORDING in its environment",
                             name);
    if (program.reports_blocks)
        return NULL;
    if (traits.hides_ocaml_heap)
        return memory_format(note,
                             "%s is an OCaml program, and the values in OCaml's own heap are not "
                             "seen; link the module Dprof_memprof, as dprof-heap(7) shows",
                             name);
    if (!traits.allocator || program.is_patched)
        return NULL;
    return memory_format(note,
                         "%s has %s linked into it, whose blocks are not seen, but for the "
                         "mappings that hold them; keep its symbols, link the allocator "
                         "dynamically, or report blocks through dprof.h, as dprof-heap(7) shows",
                         name, traits.allocator);
}

static bool maps_runtime(const SpaceProcess *process)
{
    VECTOR_EACH (mapping, &process->mappings)
        if (mapping->image->is_runtime)
            return true;
    return false;
}

Error *heap_blind_spots_judge(HeapBlindSpots *spots, Sink *sink, const SpaceProcess *process)
{
    WatchedProgram program;
    const Image *image = space_program(process);
    if (!table_take(&spots->watched, &process->pid, &program) || !image ||
        spots->note_count > MOST_NOTES || sink_may_have_missed(sink, process))
        return NULL;
    bool is_preloaded = maps_runtime(process);
    uint64_t key = (uint64_t)image->id << OUTCOME_BITS | is_preloaded << 2 |
                   program.has_runtime << 1 | program.reports_blocks;
    uint32_t id;
    if (table_find(&spots->judged, &key))
        return NULL;
    TRY(table_intern(&spots->judged, &key, &id));
    ObjectTraits traits = {0};
    if (image->object)
        TRY(object_traits(image->object, &traits));
    traits.holds_runtime |= is_preloaded;
    AUTO_FREE char *note = NULL;
    TRY(describe(path_base_name(image->path), traits, program, &note));
    if (!note)
        return NULL;
    return sink_warn(sink, "%s",
                     spots->note_count++ < MOST_NOTES
                         ? note
                         : "further programs have allocations that are not seen");
}

Error *heap_blind_spots_judge_settled(HeapBlindSpots *spots, Sink *sink, uint64_t now)
{
    for (size_t i = spots->watched.count; i-- > 0;) {
        const ProcessEntry *entry =
            table_find(&sink->space.processes, &spots->watched.items[i].pid);
        if (entry && entry->process->start_time + SETTLING_TIME <= now)
            TRY(heap_blind_spots_judge(spots, sink, entry->process));
    }
    return NULL;
}
