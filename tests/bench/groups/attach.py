import subprocess
import time
from pathlib import Path
from statistics import median

import process
import workloads
from table import Table, seconds

TITLE = "Attaching"
TARGET_SECONDS = 0.1


def first_sample(bench, pid):
    """Samples bear CLOCK_MONOTONIC, as does the start of the recorder."""
    trace = bench.new_folder() / "dprof.data"
    bench.empty_cache()
    start = time.monotonic()
    process.run([bench.dprof, "record", "-p", pid, "--duration", "400ms", "-o", trace])
    with trace.open("rb") as file:
        return int(process.output([bench.tools / "first-sample"], stdin=file)) / 1e9 - start


def add(bench, table, name, pid):
    delay = median(first_sample(bench, pid) for _ in range(bench.runs))
    table.add("from starting `record -p` to the first sample", name, "", seconds(delay), "",
              "under 100 ms", delay < TARGET_SECONDS)


def add_redis(bench, table):
    path = bench.new_folder() / "r.sock"
    command = [bench.once(workloads.link_redis_server), "--port", "0", "--unixsocket", path,
               "--save", ""]
    with process.Process(command, cwd=path.parent) as server:
        workloads.connect_when_ready(server, path).close()
        with process.Process(["redis-benchmark", "-s", path, "-l", *workloads.REDIS_LOAD]):
            add(bench, table, "Redis", server.child.pid)


def add_threads(bench, table, count):
    program = bench.once(build_service)
    with process.Process([program, "threads", count], stdin=subprocess.PIPE,
                         stdout=subprocess.PIPE) as service:
        service.child.stdout.readline()
        service.child.stdin.write(b"600000\n")
        service.child.stdin.flush()
        add(bench, table, f"{count:,} threads", service.child.pid)


def build_service(bench):
    program = bench.folder / "running"
    source = Path(__file__).resolve().parents[2] / "programs/running.c"
    process.run(["gcc", "-O2", "-pthread", source, "-o", program])
    return program


def measure(bench):
    table = Table()
    add_redis(bench, table)
    for count in (100, 2000):
        add_threads(bench, table, count)
    return table
