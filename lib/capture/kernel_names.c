#include "capture/kernel_names.h"

void kernel_names_free(KernelNames *names)
{
    kallsyms_free(&names->table);
    table_free(&names->written);
}

void kernel_names_begin_segment(KernelNames *names)
{
    names->frames_named = 0;
    table_free(&names->written);
}

Error *kernel_names_read_some(KernelNames *names, bool spares_memory)
{
    Kallsyms *table = &names->table;
    if (!names->tried_kept) {
        names->tried_kept = true;
        return error_tolerate(kallsyms_load_kept(table));
    }
    TRY(kallsyms_read_some(table, "/proc/kallsyms"));
    if (!table->is_read)
        return NULL;
    TRY(error_tolerate(kallsyms_keep(table)));
    if (spares_memory && !names->needs_fleeting)
        kallsyms_switch_to_kept(table);
    return NULL;
}

Error *kernel_names_write(KernelNames *names, TraceWriter *writer, uint32_t module,
                          bool spares_memory)
{
    if (!kernel_names_are_read(names))
        return NULL;
    for (; names->frames_named < trace_frame_count(writer); names->frames_named++) {
        TraceFrame frame = trace_frame_at(writer, names->frames_named);
        if (frame.module != module)
            continue;
        KernelFunction found = kallsyms_find(&names->table, frame.offset);
        if (!found.name && names->table.kept.data) {
            kallsyms_free(&names->table); // only the kernel itself can tell, so ask it
            names->needs_fleeting = true;
            break;
        }
        if (!found.name || table_find(&names->written, &found.start))
            continue;
        TRY(table_intern(&names->written, &found.start, &(uint32_t){0}));
        TraceSymbol symbol = {module, found.start, found.size, found.name, found.owner};
        TRY(trace_write(writer, &(TraceItem){TRACE_SYMBOL, .symbol = symbol}, NULL));
    }
    if (spares_memory)
        kallsyms_rest(&names->table);
    return NULL;
}
