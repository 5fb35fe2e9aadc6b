"""Records the workloads with each recorder in turn."""
import dataclasses
from pathlib import Path

import workloads
from bench import AS_ORDINARY_USER
from process import Cost

DPROF, DPROF_AS_USER, PERF, PERF_Z = "dprof", "dprof as a user", "perf", "perf -z"
DPROF_AGAIN = "dprof, with the cache that its last run left"


@dataclasses.dataclass
class Recording:
    path: Path
    cost: Cost


def record_command(bench, recorder, folder):
    if recorder == DPROF:
        bench.empty_cache()
    own_cache = ["env", f"XDG_CACHE_HOME={folder}"]
    dprof = [bench.dprof, "record", "-F", "999"]
    perf = [*bench.perf, "record", "-F", "999", "--call-graph", "dwarf"]
    return {DPROF: dprof, DPROF_AGAIN: dprof, DPROF_AS_USER: AS_ORDINARY_USER + own_cache + dprof,
            PERF: perf, PERF_Z: perf + ["-z"]}[recorder]


def record(bench, recorder, workload, **options):
    folder = bench.new_folder(ordinary_user=recorder == DPROF_AS_USER)
    path = folder / "trace.data"
    prefix = [*record_command(bench, recorder, folder), "-o", path, "--"]
    return Recording(path, workload(bench, prefix, folder, **options))


def interleave(bench, recorders, workload):
    """A list of recordings for each recorder."""
    recordings = {recorder: [] for recorder in recorders}
    for _ in range(bench.runs):
        for recorder in recorders:
            recordings[recorder].append(record(bench, recorder, workload))
    return recordings


def record_cpu_workload(bench, name):
    recorders = [DPROF, PERF, PERF_Z]
    if name == "Redis" and bench.is_root:
        recorders += [DPROF_AGAIN, DPROF_AS_USER]
    return interleave(bench, recorders, workloads.CPU_WORKLOADS[name])


def shared(bench, name):
    return bench.once(record_cpu_workload, name)
