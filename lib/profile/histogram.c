#include "profile/histogram.h"

uint64_t histogram_middle(uint32_t bucket)
{
    uint32_t shift = LARGER(bucket >> HISTOGRAM_BITS, 1) - 1;
    uint64_t lowest = (uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift;
    return lowest + (UINT64_C(1) << shift) / 2;
}

Error *histogram_widen(Histogram *histogram, uint32_t bucket)
{
    enum { STEP = 8 };
    uint32_t first = bucket / STEP * STEP, end = first + STEP;
    if (histogram->size) {
        first = SMALLER(first, histogram->first);
        end = LARGER(end, histogram->first + histogram->size);
    }
    uint64_t *counts;
    TRY(ALLOCATE(&counts, end - first));
    if (histogram->size)
        memcpy(counts + (histogram->first - first), histogram->counts,
               histogram->size * sizeof *counts);
    free(histogram->counts);
    *histogram = (Histogram){counts, first, end - first};
    return NULL;
}

void histogram_free(Histogram *histogram)
{
    free(histogram->counts);
    *histogram = (Histogram){0};
}
