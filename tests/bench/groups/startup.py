from statistics import median

import process
import recordings
import workloads
from table import Table, seconds

TITLE = "Starting and ending a recording"


def add(bench, table, recorder, label):
    runs = recordings.interleave(bench, [recorder, recordings.PERF], workloads.true)
    perf, dprof = (median(run.cost.seconds for run in runs[each])
                   for each in (recordings.PERF, recorder))
    table.add_ratio(f"time of `record`, {label}", "true", perf, dprof, seconds, target=20)


def measure(bench):
    table = Table()
    add(bench, table, recordings.DPROF, "empty cache")
    process.run([bench.dprof, "record", "--", *workloads.IN_THE_KERNEL], cwd=bench.new_folder())
    add(bench, table, recordings.DPROF_AGAIN, "later runs")
    return table
