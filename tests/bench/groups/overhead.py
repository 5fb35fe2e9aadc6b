from statistics import median

import recordings
from table import Table, percent, times

TITLE = "The recorder's own CPU"
TARGET, TARGET_TEXT = 0.01, "under 1%"


def share_of_a_core(runs):
    return median(run.cost.own_cpu_seconds / run.cost.seconds for run in runs)


def measure(bench):
    runs = recordings.shared(bench, "Redis")
    perf, dprof = share_of_a_core(runs[recordings.PERF]), share_of_a_core(runs[recordings.DPROF])
    table = Table()
    table.add(f"share of a core, as {'root' if bench.is_root else 'a user'}", "Redis",
              percent(perf), percent(dprof), times(perf / dprof), TARGET_TEXT, dprof < TARGET)
    if recordings.DPROF_AS_USER in runs:
        dprof = share_of_a_core(runs[recordings.DPROF_AS_USER])
        table.add("share of a core, as a user", "Redis", "", percent(dprof),
                  target=TARGET_TEXT, met=dprof < TARGET)
    return table
