// What `report` and `diff` share: a diff is a report that has a base.
#pragma once

#include "cmd/input.h"
#include "formats/text/report.h"

typedef struct {
    InputOptions input;
    TextFormat format;
    TotalsOrder order;
    bool has_order;
    Grouping grouping;
    uint64_t limit;
    bool leaks, short_lived;
} ReportOptions;

extern const Option report_options[];

// Loads `input`, which the caller frees, and prints the list.
MUST_CHECK Error *report_run(ReportOptions *options, Input *input);
