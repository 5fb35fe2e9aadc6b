import functools
from statistics import median

import in_turn
import process
import traces
import workloads
from table import Table, mebibytes, number, times

TITLE = "`--calls`, against `uftrace -P .`"
# uftrace writes 32 bytes a call, which is 20 GB for the usual load of Redis.
FIB, REDIS_REQUESTS = 34, 30_000


def nanoseconds(value):
    return f"{number(value * 1e9)} ns"


def fib(argument=FIB):
    return functools.partial(workloads.small_program, source="fib.c", arguments=[argument])


def uftrace():
    return ["uftrace", "record", "-P", ".", "-d", "uftrace.data"]


def record(bench, *flags):
    return [bench.dprof, "record", *flags, "--"]


def keep_trace(bench, workload, prefix):
    folder = bench.new_folder()
    workload(bench, prefix, folder)
    return folder


def dprof_calls(bench, folder):
    return traces.dprof_total(bench, folder / "dprof.data", "calls")


def uftrace_calls(folder):
    rows = process.output(["uftrace", "report", "-f", "call", "--no-sched"], cwd=folder)
    return sum(int(row.split()[0]) for row in rows.splitlines()[2:])


def add_costs(table, name, costs, calls):
    def added(tool, what):
        return (getattr(costs[tool], what) - getattr(costs["plain"], what)) / calls[tool]

    for measure, what in [("added time a call", "seconds"),
                          ("added CPU a call, with the recorder's", "cpu_seconds")]:
        table.add_ratio(measure, name, added("uftrace", what), added("dprof", what), nanoseconds, 4)
    table.add_ratio("`--count-only`: added time a call", name, added("uftrace", "seconds"),
                    max(added("count", "seconds"), 1e-10), nanoseconds, 20)
    size = {tool: costs[tool].file_bytes / calls[tool] for tool in ("uftrace", "dprof")}
    table.add("bytes a call", name, number(size["uftrace"]), number(size["dprof"]),
              times(size["uftrace"] / size["dprof"]), "4 or fewer", size["dprof"] <= 4)


def add_reports(bench, table, name, folders, calls):
    commands = {"uftrace": ["uftrace", "report"], "dprof": [bench.dprof, "report"]}
    rounds = []
    for _ in range(bench.runs):
        bench.empty_cache()
        rounds.append({tool: process.run(command, cwd=folders[tool]).seconds / calls[tool]
                       for tool, command in commands.items()})
    table.add_ratio("`report`, a call", name, median(one["uftrace"] for one in rounds),
                    median(one["dprof"] for one in rounds), nanoseconds, 15)


def add_workload(bench, table, name, workload):
    prefixes = {"plain": [], "uftrace": uftrace(), "dprof": record(bench, "--calls"),
                "count": record(bench, "--count-only")}
    costs = in_turn.measure(bench, workload, prefixes)
    folders = {tool: keep_trace(bench, workload, prefixes[tool]) for tool in ("uftrace", "dprof")}
    calls = {"uftrace": uftrace_calls(folders["uftrace"]),
             "dprof": dprof_calls(bench, folders["dprof"])}
    calls["count"] = calls["dprof"]
    add_costs(table, name, costs, calls)
    add_reports(bench, table, name, folders, calls)


def add_floor(bench, table):
    program = bench.once(workloads.build_small_program, "clock_reads.c")
    floor = median(float(process.output([program])) for _ in range(bench.runs))
    table.add("two reads of the clock, the floor", "", "", nanoseconds(floor))


def add_memory(bench, table):
    peaks = []
    for argument in (FIB - 5, FIB):
        trace = keep_trace(bench, fib(argument), record(bench, "--calls")) / "dprof.data"
        peaks.append(process.run_with_memory([bench.dprof, "report", "-i", trace]).peak_bytes)
    table.add("`report`'s memory, on 11 times the calls", "fib", "",
              " then ".join(map(mebibytes, peaks)), times(peaks[1] / peaks[0]), "under 1.2x",
              peaks[1] < 1.2 * peaks[0])


def measure(bench):
    table = Table(("uftrace", "dprof"))
    add_workload(bench, table, "fib", fib())
    add_floor(bench, table)
    add_memory(bench, table)
    add_workload(bench, table, "Redis", functools.partial(
        workloads.redis, requests=REDIS_REQUESTS, program=workloads.redis_with_symbols()))
    return table
