#include "profile/syscall_totals.h"

const char *const SYSCALL_METRICS[SYSCALL_FIGURES] = {"syscalls", "syscall-time", "syscall-errors"};

Error *totals_add_syscalls(Totals *totals, Profile *profile, const Filter *filter)
{
    if (!totals->slice->metric->is_of_syscalls || profile->base.is_present)
        return NULL;
    AUTO_TABLE TABLE(GroupKey) rows = {0};
    uint32_t id;
    VECTOR_EACH (group, &totals->groups)
        TRY(table_intern(&rows, &group->key, &id));
    SCOPED(slice_free) Slice slice = {0};
    for (size_t figure = 0; figure < SYSCALL_FIGURES; figure++) {
        TRY(profile_find_metric(profile, SYSCALL_METRICS[figure], &id));
        TRY(slice_build(&slice, profile, filter, id));
        SCOPED(totals_free) Totals other = {0};
        TRY(totals_compute(&other, &slice, totals->grouping));
        VECTOR_EACH (group, &other.groups)
            if ((id = table_find_id(&rows, &group->key)) != NO_ID)
                totals->groups.items[id].syscalls[figure] = group->total;
    }
    totals->has_syscalls = true;
    return NULL;
}
