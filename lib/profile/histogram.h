// Counts durations in 32 buckets to each doubling, so the middle of a bucket is within 1.6% of all
// that it holds. Only the buckets from the lowest to the highest in use take memory.
#pragma once

#include "base/vector.h"

enum { HISTOGRAM_BITS = 5, HISTOGRAM_BUCKETS = (64 - HISTOGRAM_BITS + 1) << HISTOGRAM_BITS };

// Zeroed is empty.
typedef struct {
    uint64_t *counts;
    uint32_t first, size; // in buckets
} Histogram;

static inline uint32_t histogram_bucket(uint64_t value)
{
    uint32_t shift = 63 - HISTOGRAM_BITS - (uint32_t)__builtin_clzll(value | 1 << HISTOGRAM_BITS);
    return (shift << HISTOGRAM_BITS) + (uint32_t)(value >> shift);
}

uint64_t histogram_middle(uint32_t bucket);

// Makes room for the bucket.
MUST_CHECK Error *histogram_widen(Histogram *histogram, uint32_t bucket);
void histogram_free(Histogram *histogram);
