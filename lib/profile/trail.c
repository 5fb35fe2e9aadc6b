#include "profile/trail.h"

enum { MOST_MARKS = 1024, LARGEST_SIZE = 16 << 20 };

void trail_free(Trail *trail)
{
    VECTOR_EACH (mark, &trail->marks)
        trail->release(mark->state);
    vector_free(&trail->marks);
    trail->next = trail->size = 0;
}

static void thin_out(Trail *trail)
{
    size_t kept = 0;
    for (size_t i = 0; i < trail->marks.count; i++) {
        TrailMark mark = trail->marks.items[i];
        if (i % 2) {
            trail->release(mark.state);
            trail->size -= mark.size;
        } else {
            trail->marks.items[kept++] = mark;
        }
    }
    trail->marks.count = kept;
    trail->spacing = SMALLER(2 * trail->spacing, UINT64_MAX / 4);
}

Error *trail_add(Trail *trail, TrailMark mark)
{
    Error *error = vector_push(&trail->marks, mark);
    if (error) {
        trail->release(mark.state);
        return error;
    }
    trail->size += mark.size;
    if (trail->marks.count > MOST_MARKS || trail->size > LARGEST_SIZE)
        thin_out(trail);
    trail->next = mark.position + trail->spacing;
    return NULL;
}
