from statistics import median

import readers
import recordings
import traces
import workloads
from table import Table, mebibytes, number, seconds, times

TITLE = "Reading a trace ten times longer"
FACTOR = 10


def add_growth(table, label, pair, unit, limit=None):
    short, long = pair
    verdict = (f"{times(limit)} or less", long / short <= limit) if limit else ()
    table.add(label, "regex", unit(short), unit(long), times(long / short), *verdict)


def add_reading(table, bench, paths, *options):
    rounds = [[readers.dprof_report(bench, path, *options) for path in paths]
              for _ in range(bench.runs)]
    by_trace = list(zip(*rounds))
    command = " ".join(["report", *options])
    add_growth(table, f"time of `{command}`",
               [median(cost.seconds for cost in costs) for costs in by_trace], seconds, FACTOR)
    add_growth(table, f"peak RSS of `{command}`",
               [median(cost.peak_bytes for cost in costs) for costs in by_trace], mebibytes)


def measure(bench):
    paths = [recordings.record(bench, recordings.DPROF, workloads.regex, rounds=rounds).path
             for rounds in (workloads.REGEX_ROUNDS, FACTOR * workloads.REGEX_ROUNDS)]
    stacks = [traces.dprof_stacks(bench, path) for path in paths]
    table = Table(columns=("short", "long"))
    add_growth(table, "samples", [sum(counts.values()) for counts in stacks], number)
    add_growth(table, "distinct stacks", [len(counts) for counts in stacks], number)
    add_reading(table, bench, paths)
    add_reading(table, bench, paths, "--no-inline")
    return table
