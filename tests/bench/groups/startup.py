from statistics import median

import recordings
import workloads
from table import Table, seconds

TITLE = "Starting and ending a recording"


def measure(bench):
    runs = recordings.interleave(bench, [recordings.DPROF, recordings.PERF], workloads.true)
    perf, dprof = (median(run.cost.seconds for run in runs[recorder])
                   for recorder in (recordings.PERF, recordings.DPROF))
    table = Table()
    table.add_ratio("time of `record`", "true", perf, dprof, seconds, target=20)
    return table
