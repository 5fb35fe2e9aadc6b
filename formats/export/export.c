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
