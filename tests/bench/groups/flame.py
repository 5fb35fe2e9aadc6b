import shlex
from pathlib import Path
from statistics import median

import flamegraph
import process
import recordings
from table import Table, seconds
from workloads import CPU_WORKLOADS

TITLE = "`flame`, against `perf script`, a collapser and flamegraph.pl"
COLLAPSER = Path(__file__).parents[1] / "collapse.awk"


def perf_flame(bench, path, options):
    stages = [[*bench.perf, "script", "-i", path, "-F", "tid,ip,sym", *options],
              ["awk", "-f", COLLAPSER], flamegraph.command()]
    pipeline = " | ".join(shlex.join(map(str, stage)) for stage in stages)
    # flamegraph.pl fails if it gets no stacks.
    return process.run(["bash", "-o", "pipefail", "-c", pipeline], bench.cap)


def compare(table, bench, label, name, *options):
    runs = recordings.shared(bench, name)
    perf, dprof = [], []
    for theirs, ours in zip(runs[recordings.PERF], runs[recordings.DPROF]):
        bench.empty_cache()
        dprof.append(process.run([bench.dprof, "flame", "-i", ours.path, "-o", "-", *options]))
        if not any(cost.capped for cost in perf):
            perf.append(perf_flame(bench, theirs.path, options))
    medians = (median(cost.seconds for cost in costs) for costs in (perf, dprof))
    table.add_ratio(label, name, *medians, seconds, 20, any(cost.capped for cost in perf))


def measure(bench):
    table = Table()
    for name in "regex", "cc1plus":
        compare(table, bench, "time, with inlined functions", name)
    for name in CPU_WORKLOADS:
        compare(table, bench, "time, `--no-inline`", name, "--no-inline")
    return table
