import contextlib
import os
import sys
import time
from pathlib import Path
from statistics import median

import in_turn
import process
import workloads
from table import Table, mebibytes, percent

TESTS = Path(__file__).parents[2]
sys.path.append(str(TESTS / "e2e"))
from backends import Datadog, Reply  # noqa: E402

TITLE = "`agent`"
PERIOD_SECONDS = 59
MOST_BYTES = 40e6
PAIRS, BURSTS, BURST_REQUESTS = 48, 16, 8000
WINDOWS, WINDOW_MS = 2000, 50


def start(bench, backend, folder, *words):
    """No variable may name another destination."""
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("DD_", "DPROF_", "PYROSCOPE_"))}
    command = [bench.dprof, "agent", "--url", backend.url, "--spool", folder / "spool", *words]
    return process.Process(command, cwd=folder, env=environment)


def family(agent):
    """The service, and the agent's own processes by name."""
    pid = agent.child.pid
    service, *others = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
    own = {"supervisor": pid}
    for other in others:
        with contextlib.suppress(OSError):
            own[Path(f"/proc/{other}/comm").read_text().strip().removeprefix("dprof-")] = other
    return service, own


def memory(pid, field):
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            if line.startswith(f"{field}:"):
                return 1024 * int(line.split()[1])
    return 0


def ring_bytes(pid):
    """The kernel's rings, which it does not count in any process's size."""
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    ranges = [line.split()[0].split("-") for line in lines if "[perf_event]" in line]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


def own_cpu_seconds(agent):
    """The service still runs, so the children that have ended are all the agent's own."""
    fields = Path(f"/proc/{agent.child.pid}/stat").read_text().rpartition(")")[2].split()
    ended = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return ended + sum(map(process.cpu_seconds, family(agent)[1].values()))


@contextlib.contextmanager
def redis(bench, backend=None):
    """Gives the process that was started, and the server's socket."""
    folder = bench.new_folder()
    path = folder / "r.sock"
    command = [bench.once(workloads.link_redis_server), "--port", "0", "--unixsocket", path,
               "--save", ""]
    with (start(bench, backend, folder, "--", *command) if backend
          else process.Process(command, cwd=folder)) as server:
        workloads.connect_when_ready(server, path).close()
        yield server, path


def add_one_window(bench, table):
    with Datadog() as datadog:
        folder = bench.new_folder()
        with start(bench, datadog, folder, "--", *workloads.IN_THE_KERNEL) as first_run:
            first_run.finish()
    with Datadog() as datadog, redis(bench, datadog) as (agent, path):
        with process.Process(["redis-benchmark", "-s", path, "-l", "-n", 200_000,
                              *workloads.REDIS_LOAD]):
            agent.ends_within(PERIOD_SECONDS - 1)
            sizes = []
            while not datadog.uploads or len(family(agent)[1]) > 2:
                if agent.ends_within(0.001) or time.perf_counter() > agent.start + 100:
                    raise agent.failure("uploaded no window")
                sizes.append(sum(memory(pid, "Rss") for pid in family(agent)[1].values()))
            share = own_cpu_seconds(agent) / (time.perf_counter() - agent.start)
            rings = ring_bytes(family(agent)[1]["worker"])
    table.add("share of a core", "Redis", "", percent(share), "", "under 0.5%", share < 0.005)
    for label, size in [("between windows", sizes[0]), ("at its peak", max(sizes))]:
        table.add(f"memory, {label}", "Redis", "", mebibytes(size + rings), "", "under 40 MB",
                  size + rings < MOST_BYTES)


def burst_seconds(pid, path):
    before = process.cpu_seconds(pid)
    process.run(["redis-benchmark", "-s", path, "-n", BURST_REQUESTS, *workloads.REDIS_LOAD])
    return process.cpu_seconds(pid) - before


def compare_pair(bench, backend):
    """The CPU time of a request on a plain server, and on one under the agent."""
    with redis(bench) as (plain, plain_path), redis(bench, backend) as (agent, agent_path):
        servers = [(plain.child.pid, plain_path), (family(agent)[0], agent_path)]
        rounds = in_turn.alternate(BURSTS, lambda server: burst_seconds(*server), servers)
    requests = BURST_REQUESTS * len(workloads.REDIS_LOAD[-1].split(","))
    without = median(each[0] for each in rounds) / requests
    return without, without * median(each[1] / each[0] for each in rounds)


def add_server_cost(bench, table):
    with Datadog() as datadog:
        pairs = [compare_pair(bench, datadog) for _ in range(PAIRS)]
    table.add_increase("the server's CPU a request", "Redis", pairs,
                       lambda value: f"{1e9 * value:,.0f} ns", target=0.01)


def build_turnover(bench):
    sources, program, library = TESTS / "programs/agent", bench.folder / "turnover", "plugin.so"
    process.run(["gcc", "-O2", "-g", "-pthread", sources / "turnover.c", "-o", program])
    process.run(["gcc", "-O2", "-g", "-shared", "-fPIC", "-DNAME=work", "-DFRAME=8",
                 sources / "plugin.c", "-o", bench.folder / library])
    return [program, 0, 20_000, bench.folder / library]


def add_many_windows(bench, table):
    with Datadog(outage=Reply(Datadog.SUCCESS)) as datadog:  # counts them without parsing
        with start(bench, datadog, bench.new_folder(), "-u", f"{WINDOW_MS}ms", "--live-heap", "--",
                   *build_turnover(bench)) as agent:
            looks, workers = [], set()
            while len(datadog.arrivals) < WINDOWS:
                if agent.ends_within(0.1) or time.perf_counter() > agent.start + 600:
                    raise agent.failure(f"uploaded only {len(datadog.arrivals)} windows")
                own = family(agent)[1]
                workers.add(own.get("worker"))
                lasting = [own[name] for name in ("supervisor", "worker") if name in own]
                looks.append((sum(memory(pid, "Anonymous") for pid in lasting),
                              sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in lasting)))
    quarter = len(looks) // 4
    early, late = (list(map(median, zip(*part)))
                   for part in (looks[quarter:2 * quarter], looks[-quarter:]))
    workload = f"{WINDOWS:,} windows"
    table.add("private memory, early and late", workload, mebibytes(early[0]), mebibytes(late[0]),
              percent(late[0] / early[0] - 1), "within 5%", late[0] < 1.05 * early[0])
    table.add("descriptors, early and late", workload, f"{early[1]:.0f}", f"{late[1]:.0f}",
              percent(late[1] / early[1] - 1), "within 5%", late[1] < 1.05 * early[1])
    table.add("restarts of the worker", workload, "", str(len(workers) - 1), "", "none",
              len(workers) == 1)


def measure(bench):
    table = Table(("without, or early", "with, or late"))
    add_one_window(bench, table)
    add_server_cost(bench, table)
    add_many_windows(bench, table)
    return table
