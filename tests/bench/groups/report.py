from statistics import median

import readers
import recordings
from table import Table, mebibytes, seconds
from workloads import CPU_WORKLOADS

TITLE = "`report`, against `perf report --stdio`"


def compare(bench, name, *options):
    runs = recordings.shared(bench, name)
    return readers.compare_reports(bench, runs[recordings.PERF], runs[recordings.DPROF], *options)


def add_time(table, label, name, perf, dprof, target):
    medians = (median(cost.seconds for cost in costs) for costs in (perf, dprof))
    table.add_ratio(label, name, *medians, seconds, target, any(cost.capped for cost in perf))


def add_memory(table, label, name, perf, dprof, target):
    ours = median(cost.peak_bytes for cost in dprof)
    theirs = [cost.peak_bytes for cost in perf if not cost.capped]
    if theirs:
        table.add_ratio(label, name, median(theirs), ours, mebibytes, target)
    else:
        table.add(label, name, "capped", mebibytes(ours), target=f"{target}x or more")


def measure(bench):
    table = Table()
    for name in "regex", "cc1plus":
        add_time(table, "time, with inlined functions", name, *compare(bench, name), target=15)
    for name in CPU_WORKLOADS:
        perf, dprof = compare(bench, name, "--no-inline")
        add_time(table, "time, `--no-inline`", name, perf, dprof, target=5)
        add_memory(table, "peak RSS, `--no-inline`", name, perf, dprof, target=4)
    return table
