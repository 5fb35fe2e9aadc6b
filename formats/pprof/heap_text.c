#include "formats/pprof/heap_text.h"

#include <inttypes.h>

#include "base/text.h"

static const HeapMetric columns[] = {HEAP_LIVE_COUNT, HEAP_LIVE_BYTES, HEAP_ALLOC_COUNT,
                                     HEAP_ALLOC_BYTES};

typedef struct {
    int64_t values[COUNT_OF(columns)];
} Row;

static void add_sample(Row *row, const Profile *profile, uint32_t sample)
{
    VECTOR_EACH (metric, &profile->metrics)
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            if (metric->heap == columns[i])
                row->values[i] += metric_value(metric, sample);
}

static void print_row(FILE *stream, Row row)
{
    fprintf(stream, "%6" PRId64 ": %8" PRId64 " [%6" PRId64 ": %8" PRId64 "] @", row.values[0],
            row.values[1], row.values[2], row.values[3]);
}

static bool has_file(const Module *module)
{
    return module->kind == MODULE_PROGRAM || module->kind == MODULE_LIBRARY;
}

// The format has return addresses, where a frame's lies inside the call.
static void print_stack(FILE *stream, const Slice *slice, uint32_t node)
{
    for (; node != STACK_ROOT; node = slice->nodes.items[node].parent) {
        const Frame *frame = slice_frame(slice, node);
        const Module *module = profile_module_of(slice->profile, frame->function);
        if (!frame->inlined && has_file(module))
            fprintf(stream, " 0x%" PRIx64, module->start + frame->offset - module->file_offset + 1);
    }
    fputc('\n', stream);
}

Error *pprof_write_heap_text(FILE *stream, const Slice *slice)
{
    const Profile *profile = slice->profile;
    Row total = {0};
    VECTOR_EACH (sample, &slice->samples)
        add_sample(&total, profile, sample->sample);
    fputs("heap profile: ", stream);
    print_row(stream, total);
    fputs(" heapprofile\n", stream);
    VECTOR_EACH (sample, &slice->samples) {
        Row row = {0};
        add_sample(&row, profile, sample->sample);
        if (memcmp(&row, &(Row){0}, sizeof row) == 0)
            continue;
        print_row(stream, row);
        print_stack(stream, slice, sample->node);
    }
    fputs("\nMAPPED_LIBRARIES:\n", stream);
    SCOPED(buffer_free) Buffer path = {0};
    VECTOR_EACH (module, &profile->modules) {
        if (!has_file(module))
            continue;
        buffer_clear(&path);
        text_escape(&path, profile_text(profile, module->path));
        fprintf(stream, "%08" PRIx64 "-%08" PRIx64 " r-xp %08" PRIx64 " 00:00 0 %s\n",
                module->start, module->limit, module->file_offset, buffer_text(&path));
    }
    return buffer_check(&path);
}
