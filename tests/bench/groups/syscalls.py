import os

import in_turn
import process
import traces
from table import Table, number, percent

TITLE = "`--syscalls`, with stacks, against `strace -f -o`"
BYTES = 100_000
CALLS = 2 * BYTES


def microseconds(value):
    return f"{number(value * 1e6)} us"


def dd(bench, prefix, folder):
    return process.run([*prefix, "dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={BYTES}"],
                       cwd=folder)


def add_stacks(bench, table, way, prefix):
    folder = bench.new_folder()
    dd(bench, prefix, folder)
    lines = process.output([bench.dprof, "export", "--format", "folded"], cwd=folder).splitlines()
    whole = sum(int(line.rsplit(" ", 1)[1]) for line in lines if not line.startswith("[truncated]"))
    share = whole / max(traces.dprof_total(bench, folder / "dprof.data", "syscalls"), CALLS)
    table.add(f"{way}: calls with whole stacks", "dd bs=1", "", percent(share), "", "99.9%",
              share >= 0.999)


def measure(bench):
    table = Table(("strace", "dprof"))
    targets = {"tracepoints": 10, "ptrace": 1} if os.geteuid() == 0 else {"ptrace": 1}
    ways = {way: [bench.dprof, "record", "--syscall-tracer", way, "--"] for way in targets}
    others = {"plain": [], "strace": ["strace", "-f", "-o", "log"]}
    costs = in_turn.measure(bench, dd, others | ways, runs=min(bench.runs, 3))
    added = {tool: (cost.seconds - costs["plain"].seconds) / CALLS for tool, cost in costs.items()}
    for way, target in targets.items():
        table.add_ratio(f"{way}: added time a call", "dd bs=1", added["strace"], added[way],
                        microseconds, target)
        add_stacks(bench, table, way, ways[way])
    return table
