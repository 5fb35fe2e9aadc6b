import functools

import in_turn
import workloads
from table import Table, number, percent, seconds, times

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
        costs = in_turn.measure(bench, churn(source),
                                {"plain": [], "dprof": record(bench, "--heap")})
        ratio = costs["dprof"].cpu_seconds / costs["plain"].cpu_seconds
        table.add("CPU at the default rate, against the plain run", name,
                  seconds(costs["plain"].cpu_seconds), seconds(costs["dprof"].cpu_seconds),
                  times(ratio), "1.25x or less", ratio <= 1.25)


def add_sampled_programs(bench, table):
    for name in ("regex", "cc1plus"):
        # The difference is smaller than the noise of one run.
        costs = in_turn.measure(bench, workloads.CPU_WORKLOADS[name],
                                {"cpu": record(bench), "heap": record(bench, "--heap")},
                                runs=2 * bench.runs + 1)
        more = costs["heap"].cpu_seconds / costs["cpu"].cpu_seconds - 1
        table.add("CPU at the default rate, against `record`", name,
                  seconds(costs["cpu"].cpu_seconds), seconds(costs["heap"].cpu_seconds),
                  percent(more) + " more", "3% or less", more <= 0.03)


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
