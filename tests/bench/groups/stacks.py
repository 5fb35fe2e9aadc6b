from statistics import median

import recordings
import traces
from table import Table, percent
from workloads import CPU_WORKLOADS

TITLE = "Whole stacks and lost samples"


def whole_share(tallies):
    return median(tally.whole / tally.samples for tally in tallies)


def lost(tallies):
    """A sum, since a median would hide one bad run."""
    return sum(tally.lost for tally in tallies)


def measure(bench):
    table = Table()
    for name in CPU_WORKLOADS:
        runs = recordings.shared(bench, name)
        perf = [traces.perf_tally(bench, run.path) for run in runs[recordings.PERF]]
        dprof = [traces.dprof_tally(bench, run.path) for run in runs[recordings.DPROF]]
        table.add("whole stacks", name, percent(whole_share(perf)), percent(whole_share(dprof)),
                  target="99.5% or more", met=whole_share(dprof) >= 0.995)
        table.add("lost samples, all runs", name, str(lost(perf)), str(lost(dprof)),
                  target="0", met=lost(dprof) == 0)
    return table
