// Flat sums over a slice.
#pragma once

#include "profile/slice.h"

typedef enum { BY_FUNCTION, BY_LINE, BY_FILE, BY_MODULE, BY_THREAD, BY_PROCESS } Grouping;

typedef struct {
    uint32_t id;   // the function (BY_LINE too), module, thread or process
    StringId file; // BY_LINE and BY_FILE
    uint32_t line; // BY_LINE
} GroupKey;

enum { DURATION_MIN, DURATION_MEAN, DURATION_MEDIAN, DURATION_P99, DURATION_MAX, DURATION_COUNT };

typedef struct {
    GroupKey key;
    bool inlined;  // wherever it occurs
    int64_t self;  // of the stacks that end in the group
    int64_t total; // of the stacks that hold it, each counted once however often it recurs
    BaseCost base;
    CallCost calls;
    bool is_timed; // it has durations; see durations.h
    int64_t durations[DURATION_COUNT];
    int64_t syscalls[SYSCALL_FIGURES]; // in total; see syscall_totals.h
} Group;

typedef enum {
    SORT_SELF,
    SORT_TOTAL,
    SORT_CALLS,
    SORT_MIN, // the durations, in their order
    SORT_MEAN,
    SORT_MEDIAN,
    SORT_P99,
    SORT_MAX,
    SORT_SELF_TIME, // of calls, while the metric is their count
    SORT_TOTAL_TIME,
} TotalsOrder;

typedef struct {
    const Slice *slice;
    Grouping grouping;
    VECTOR(Group) groups; // only those with a cost
    TotalsOrder order;
    bool has_durations, has_syscalls;
    bool has_loose_quantiles; // some are of more calls than were selected
} Totals;

// With a base, ids differ between the two runs, so threads and processes are grouped by name.
MUST_CHECK Error *totals_compute(Totals *totals, const Slice *slice, Grouping grouping);
void totals_free(Totals *totals);

// The costliest first, or with a base the most changed; ties by the other cost, then by name.
void totals_sort(Totals *totals, TotalsOrder order);

// The function's label, or the name of the file, module, thread or process.
const char *totals_name(const Totals *totals, const Group *group);

static inline bool totals_are_by_task(const Totals *totals)
{
    return totals->grouping == BY_THREAD || totals->grouping == BY_PROCESS;
}
