#include "profile/histogram.h"

#include <math.h>

uint64_t histogram_middle(uint32_t bucket)
{
    enum { STEPS = 1 << HISTOGRAM_BITS };
    double middle = ldexp(1 + (bucket % STEPS + 0.5) / STEPS, (int)(bucket / STEPS));
    return (uint64_t)middle - 1;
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
