// Many small blocks that never move and are freed together. Zeroed is empty.
#pragma once

#include "base/error.h"

typedef struct {
    struct ArenaChunk *chunks;
    size_t used, size; // of the newest chunk
    size_t total;      // of all chunks
} Arena;

void arena_free(Arena *arena);

// A copy of the bytes, aligned to 8 and followed by a NUL; NULL when memory runs out.
void *arena_copy(Arena *arena, const void *bytes, size_t size);
