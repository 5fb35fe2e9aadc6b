// The one hash table: it maps hashes to indices into an array that its user keeps.
// Open addressing with linear probing, at most half full. Zeroed is empty.
#pragma once

#include <string.h>

#include "base/error.h"

typedef struct {
    uint32_t hash;
    uint32_t id_plus_one; // 0 marks a free slot
} HashSlot;

typedef struct {
    HashSlot *slots;
    uint32_t mask, count;
} HashIndex;

// Visits the ids stored under one hash.
typedef struct {
    uint32_t hash, position;
} HashProbe;

void hash_index_free(HashIndex *index);
MUST_CHECK Error *hash_index_add(HashIndex *index, uint32_t hash, uint32_t id);

// Both require that `id` is stored under `hash`.
void hash_index_remove(HashIndex *index, uint32_t hash, uint32_t id);
void hash_index_renumber(HashIndex *index, uint32_t hash, uint32_t id, uint32_t new_id);

static inline HashProbe hash_probe(uint32_t hash)
{
    return (HashProbe){hash, hash};
}

// The next candidate, or NO_ID.
static inline uint32_t hash_index_next(const HashIndex *index, HashProbe *probe)
{
    if (!index->slots)
        return NO_ID;
    for (;;) {
        HashSlot slot = index->slots[probe->position++ & index->mask];
        if (!slot.id_plus_one || slot.hash == probe->hash)
            return slot.id_plus_one - 1;
    }
}

static inline uint64_t hash_mix(uint64_t state, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(state ^ word) * 0x9e3779b97f4a7c15u;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// The same in every run, so it may name files.
static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t state = 0x243f6a8885a308d3u + size, word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        state = hash_mix(state, word);
    }
    if (size) {
        word = 0;
        memcpy(&word, at, size);
        state = hash_mix(state, word);
    }
    return state;
}
