#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 8, FIRST_CHUNK = 1 << 10, LARGEST_CHUNK = 1 << 18 };

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    char bytes[];
} ArenaChunk;

void arena_free(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    *arena = (Arena){0};
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    size_t padded = (size + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
    if (padded > arena->size - arena->used) {
        size_t usual = arena->size ? SMALLER(arena->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
        size_t chunk_size = LARGER(padded, usual);
        ArenaChunk *chunk = malloc(sizeof *chunk + chunk_size);
        if (!chunk)
            return NULL;
        chunk->next = arena->chunks;
        *arena = (Arena){chunk, 0, chunk_size, arena->total + chunk_size};
    }
    char *block = arena->chunks->bytes + arena->used;
    arena->used += padded;
    if (size)
        memcpy(block, bytes, size);
    block[size] = '\0';
    return block;
}
