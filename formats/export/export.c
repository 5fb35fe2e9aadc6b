#include "formats/export/export.h"

Error *export_emit(FILE *stream, Buffer *text)
{
    TRY(buffer_check(text));
    if (buffer_size(text))
        fwrite_unlocked(text->bytes.items, 1, buffer_size(text), stream);
    buffer_clear(text);
    return NULL;
}

Error *export_find_path(const Slice *slice, uint32_t node, IdVector *path)
{
    path->count = 0;
    for (; node != STACK_ROOT; node = slice->nodes.items[node].parent)
        TRY(vector_push(path, node));
    return NULL;
}

TaskIds export_ids_of(const Profile *profile, uint32_t thread)
{
    // Above any id that Linux gives, and clear of chrome's second rows.
    enum { MADE_UP_TIDS = 20000000, MADE_UP_PIDS = 40000000 };
    const Thread *known = &profile->threads.items[thread];
    uint64_t pid = profile->processes.items[known->process].key.id, tid = known->key.id;
    // A thread stays one through a change of name, so it is a process of its own.
    return (TaskIds){pid ?: tid ?: MADE_UP_PIDS + (uint64_t)known->process,
                     tid ?: MADE_UP_TIDS + (uint64_t)thread};
}
