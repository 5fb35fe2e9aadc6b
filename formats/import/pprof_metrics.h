// Turns a pprof file's sample types into metrics, under dprof's names and units where it has them.
#pragma once

#include "formats/import/pprof_message.h"

typedef struct {
    uint32_t metric;
    int64_t scale; // from the file's unit to the metric's
} PprofColumn;

// Fills one column for each type.
MUST_CHECK Error *pprof_add_metrics(PprofMessage *message, PprofColumn *columns);

// Once the values are in: the period, and the samples behind each metric.
MUST_CHECK Error *pprof_describe_sampling(PprofMessage *message);
