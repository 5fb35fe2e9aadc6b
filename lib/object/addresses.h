// A batch of addresses to look up, in ascending order.
//
// Tables are far larger than the batch, so each is read once, in its own order, and its entries are
// looked up in the batch. Nothing needs sorting or indexing.
#pragma once

#include "base/vector.h"

typedef VECTOR(uint64_t) Addresses;

// The index of the first address that is at least `address`.
static inline size_t addresses_from(const Addresses *addresses, uint64_t address)
{
    size_t low = 0, high = addresses->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (addresses->items[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// For vector_sort.
static inline int addresses_compare(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
