#include "base/hash_index.h"

#include <stdlib.h>

#include "base/memory.h"

enum { FIRST_SLOT_COUNT = 16 };

void hash_index_free(HashIndex *index)
{
    free(index->slots);
    *index = (HashIndex){0};
}

static void place(HashIndex *index, HashSlot slot)
{
    uint32_t position = slot.hash & index->mask;
    while (index->slots[position].id_plus_one)
        position = (position + 1) & index->mask;
    index->slots[position] = slot;
}

static Error *grow(HashIndex *index)
{
    size_t old_size = index->slots ? (size_t)index->mask + 1 : 0;
    size_t size = old_size ? old_size * 2 : FIRST_SLOT_COUNT;
    if (size > UINT32_MAX)
        return error_no_memory();
    HashIndex grown = {.mask = (uint32_t)size - 1, .count = index->count};
    TRY(ALLOCATE(&grown.slots, size));
    for (size_t i = 0; i < old_size; i++)
        if (index->slots[i].id_plus_one)
            place(&grown, index->slots[i]);
    free(index->slots);
    *index = grown;
    return NULL;
}

Error *hash_index_add(HashIndex *index, uint32_t hash, uint32_t id)
{
    if (index->count >= index->mask / 2)
        TRY(grow(index));
    place(index, (HashSlot){hash, id + 1});
    index->count++;
    return NULL;
}

static uint32_t position_of(const HashIndex *index, uint32_t hash, uint32_t id)
{
    uint32_t position = hash & index->mask;
    while (index->slots[position].id_plus_one != id + 1)
        position = (position + 1) & index->mask;
    return position;
}

void hash_index_remove(HashIndex *index, uint32_t hash, uint32_t id)
{
    uint32_t mask = index->mask, hole = position_of(index, hash, id);
    // Pull back each later slot of the run that may stand in the hole, so probes need no
    // tombstones.
    for (uint32_t at = (hole + 1) & mask; index->slots[at].id_plus_one; at = (at + 1) & mask) {
        if (((at - index->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole] = (HashSlot){0};
    index->count--;
}

void hash_index_renumber(HashIndex *index, uint32_t hash, uint32_t id, uint32_t new_id)
{
    index->slots[position_of(index, hash, id)].id_plus_one = new_id + 1;
}
