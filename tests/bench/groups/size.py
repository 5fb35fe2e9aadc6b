from statistics import median

import recordings
import traces
from table import Table, number
from workloads import CPU_WORKLOADS

TITLE = "Trace size, against `perf record -z`"


def dprof_samples(bench, path):
    return traces.dprof_info(bench, path)["samples"]


def bytes_a_sample(bench, runs, count_samples):
    return median(run.path.stat().st_size / count_samples(bench, run.path) for run in runs)


def measure(bench):
    table = Table()
    for name in CPU_WORKLOADS:
        runs = recordings.shared(bench, name)
        perf = bytes_a_sample(bench, runs[recordings.PERF_Z], traces.perf_samples)
        dprof = bytes_a_sample(bench, runs[recordings.DPROF], dprof_samples)
        table.add_ratio("bytes a sample", name, perf, dprof, number, target=20)
    return table
