from statistics import median

import recordings
from table import Table, percent, times

TITLE = "The recorder's own CPU"
TARGET, TARGET_TEXT = 0.01, "under 1%"


def share_of_a_core(runs):
    return median(run.cost.own_cpu_seconds / run.cost.seconds for run in runs)


def measure(bench):
    runs = recordings.shared(bench, "Redis")
    perf = share_of_a_core(runs[recordings.PERF])
    user = "root" if bench.is_root else "a user"
    table = Table()
    for recorder, label in [(recordings.DPROF_AS_USER, "as a user, empty cache"),
                            (recordings.DPROF_AGAIN, "as root, later runs"),
                            (recordings.DPROF, f"as {user}, empty cache")]:
        if recorder not in runs:
            continue
        dprof = share_of_a_core(runs[recorder])
        # perf is not run as the other user, so there is nothing to compare that one with.
        alone = recorder == recordings.DPROF_AS_USER
        table.add(f"share of a core, {label}", "Redis", "" if alone else percent(perf),
                  percent(dprof), "" if alone else times(perf / dprof), TARGET_TEXT, dprof < TARGET)
    return table
