import subprocess
import time
from pathlib import Path
from statistics import median

import in_turn
import process
import workloads
from table import Table, percent, seconds

TITLE = "`--wall`, against plain `record`"
WAITS_SOURCE = Path(__file__).parents[2] / "programs/waits.c"
REDIS_REQUESTS, IDLE_THREADS, IDLE_SECONDS = 500_000, 1000, 4


def redis_cpu(bench, *flags):
    """Of the server and the recorder, without the client."""
    folder = bench.new_folder()
    timer = ["/usr/bin/time", "-f", "%U %S", "-o", folder / "times"]
    workloads.redis(bench, [*timer, bench.dprof, "record", *flags, "--"], folder, REDIS_REQUESTS)
    return sum(map(float, (folder / "times").read_text().split()))


def add_redis(bench, table):
    redis_cpu(bench)  # fills the cache
    pairs = in_turn.alternate(bench.pairs, lambda flags: redis_cpu(bench, *flags), [[], ["--wall"]])
    table.add_increase("CPU of the server and the recorder", "Redis", pairs, seconds, target=0.03)


def idle_share(bench, pid, *flags):
    """Of a core, once the threads have been read."""
    command = [bench.dprof, "record", *flags, "-p", pid]
    with process.Process(command, cwd=bench.new_folder()) as recorder:
        time.sleep(1)
        before = process.cpu_seconds(recorder.child.pid)
        if recorder.ends_within(IDLE_SECONDS):
            raise recorder.failure("ended early")
        return (process.cpu_seconds(recorder.child.pid) - before) / IDLE_SECONDS


def add_idle(bench, table):
    program = bench.folder / "waits"
    process.run(["gcc", "-O2", "-g", "-pthread", WAITS_SOURCE, "-o", program])
    with process.Process([program, "idle", IDLE_THREADS], stdin=subprocess.PIPE,
                         stdout=subprocess.PIPE) as server:
        server.child.stdout.readline()
        pairs = in_turn.alternate(bench.runs,
                                  lambda flags: idle_share(bench, server.child.pid, *flags),
                                  [[], ["--wall"]])
    plain, wall = map(median, zip(*pairs))
    table.add("the recorder's share of a core", f"{IDLE_THREADS:,} idle threads", percent(plain),
              percent(wall), "", "under 2%", wall < 0.02)


def measure(bench):
    table = Table(("record", "--wall"))
    add_redis(bench, table)
    add_idle(bench, table)
    return table
