"""Runs one workload under several tools in turn, and gives all that they cost."""
import dataclasses
import resource
import shutil
from statistics import median


@dataclasses.dataclass
class Total:
    seconds: float
    cpu_seconds: float  # of the program and the tool together
    file_bytes: float


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(bench, workload, prefix):
    folder = bench.new_folder()
    before = children_cpu_seconds()
    seconds = workload(bench, prefix, folder).seconds
    cpu_seconds = children_cpu_seconds() - before
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    shutil.rmtree(folder)
    return Total(seconds, cpu_seconds, size)


def warm_up(bench, workload):
    """Builds the workload and fills the cache."""
    run_once(bench, workload, [bench.dprof, "record", "--"])


def alternate(count, cost_of, sides):
    """Pairs of the costs of two sides, which take turns at going first."""
    orders = [-1 if turn % 2 else 1 for turn in range(count)]
    return [[cost_of(side) for side in sides[::order]][::order] for order in orders]


def pairs(bench, workload, prefixes, field):
    """For a difference that is smaller than the noise of one run. `field` is one of Total's."""
    warm_up(bench, workload)
    return alternate(bench.pairs, lambda prefix: getattr(run_once(bench, workload, prefix), field),
                     prefixes)


def measure(bench, workload, prefixes, runs=None):
    """`prefixes` maps names to commands."""
    warm_up(bench, workload)
    rounds = [{name: run_once(bench, workload, prefix) for name, prefix in prefixes.items()}
              for _ in range(runs or bench.runs)]
    return {name: Total(*map(median, zip(*(dataclasses.astuple(one[name]) for one in rounds))))
            for name in prefixes}
