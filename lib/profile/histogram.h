// Counts durations in 32 buckets to each doubling, so the middle of a bucket is within 1.6% of all
// that it holds. Only the buckets from the lowest to the highest in use take memory.
#pragma once

#include "base/vector.h"

enum {
    HISTOGRAM_BITS = 5,
    HISTOGRAM_DOUBLINGS = 62, // larger values wrap
    HISTOGRAM_BUCKETS = (HISTOGRAM_DOUBLINGS + 1) << HISTOGRAM_BITS,
    DOUBLE_FRACTION_BITS = 52,
    DOUBLE_BIAS = 1023,
};

// Zeroed is empty.
typedef struct {
    uint64_t *counts;
    uint32_t first, size; // in buckets
} Histogram;

// A double's leading bits are just that, and come cheaper than by counting zeros.
static inline uint32_t histogram_bucket(uint64_t value)
{
    double number = (double)(int64_t)(value % (UINT64_C(1) << HISTOGRAM_DOUBLINGS) + 1);
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (uint32_t)(bits >> (DOUBLE_FRACTION_BITS - HISTOGRAM_BITS)) -
           (DOUBLE_BIAS << HISTOGRAM_BITS);
}

uint64_t histogram_middle(uint32_t bucket);

// Makes room for the bucket.
MUST_CHECK Error *histogram_widen(Histogram *histogram, uint32_t bucket);
void histogram_free(Histogram *histogram);
