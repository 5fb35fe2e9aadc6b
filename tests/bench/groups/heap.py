import functools

import in_turn
import workloads
from table import Table, number, seconds, times

TITLE = "`--heap`, against heaptrack and gperftools"
HEAPTRACK = ["heaptrack", "-o", "heaptrack"]
GPERFTOOLS = ["env", "LD_PRELOAD=libtcmalloc.so.4", "HEAPPROFILE=gperftools"]
# For the usual 50 million, heaptrack takes most of a minute and gperftools over ten.
PAIRS_FOR_HEAPTRACK, PAIRS_FOR_GPERFTOOLS = 5_000_000, 200_000


def record(bench, *flags):
    return [bench.dprof, "record", *flags, "--"]


def churn(source, *pairs):
    return functools.partial(workloads.small_program, source=source, arguments=pairs)


def add_sampled_churn(bench, table):
    for name, source in [("churn", "churn.c"), ("churn, 2 threads", "churn_threads.c")]:
        pairs = in_turn.pairs(bench, churn(source), [[], record(bench, "--heap")], "cpu_seconds")
        table.add_increase("CPU at the default rate, against the plain run", name, pairs, seconds,
                           target=0.25)


def add_sampled_programs(bench, table):
    for name in ("regex", "cc1plus"):
        pairs = in_turn.pairs(bench, workloads.CPU_WORKLOADS[name],
                              [record(bench), record(bench, "--heap")], "cpu_seconds")
        table.add_increase("CPU at the default rate, against `record`", name, pairs, seconds,
                           target=0.03)


def kibibytes(size):
    return f"{number(size / 1024)} KiB"


def add_exact(bench, table):
    for name, workload in [("churn", churn("churn.c", PAIRS_FOR_HEAPTRACK)),
                           ("regex", workloads.regex)]:
        costs = in_turn.measure(bench, workload, {
            "plain": [], "dprof": record(bench, "--heap=1"), "heaptrack": HEAPTRACK})
        elapsed = {tool: cost.seconds - costs["plain"].seconds for tool, cost in costs.items()}
        cpu = {tool: cost.cpu_seconds - costs["plain"].cpu_seconds for tool, cost in costs.items()}
        for measure, added in [("added time", elapsed), ("added CPU", cpu)]:
            table.add_ratio(f"`--heap=1`: {measure}, against heaptrack", name, added["heaptrack"],
                            added["dprof"], seconds, target=3)
        table.add_ratio("`--heap=1`: the file, against heaptrack", name,
                        costs["heaptrack"].file_bytes, costs["dprof"].file_bytes, kibibytes, 1)


def add_gperftools(bench, table):
    costs = in_turn.measure(bench, churn("churn.c", PAIRS_FOR_GPERFTOOLS),
                            {"dprof": record(bench, "--heap=1"), "gperftools": GPERFTOOLS})
    peer, dprof = costs["gperftools"].cpu_seconds, costs["dprof"].cpu_seconds
    table.add("`--heap=1`: all CPU, against gperftools", "churn", seconds(peer), seconds(dprof),
              times(peer / dprof))


def measure(bench):
    table = Table(("other", "dprof"))
    add_sampled_churn(bench, table)
    add_sampled_programs(bench, table)
    add_exact(bench, table)
    add_gperftools(bench, table)
    return table
