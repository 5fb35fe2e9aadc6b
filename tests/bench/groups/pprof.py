import json
import re
from statistics import median

import go_heap
import process
import readers
from process import Failure
from table import Table, mebibytes, seconds

TITLE = "`report` on a pprof file, against `go tool pprof -top`"
NODES = 1_000_000
TOP = ["go", "tool", "pprof", "-top", "-symbolize=none"]


def exported(bench, folder):
    trace, profile = folder / "trace.data", folder / "cpu.pb.gz"
    with open(trace, "wb") as file:
        process.run([bench.tools / "make-trace", NODES], stdout=file)
    process.run([bench.dprof, "export-pprof", "-i", trace, "-o", profile])
    return profile


def check_totals(bench, path, unit):
    theirs = re.search(r"% of (\d+)\w* total", process.output([*TOP, f"-unit={unit}", path]))
    ours = json.loads(process.output([bench.dprof, "report", "-i", path, "--format", "json"]))
    if not theirs or int(theirs[1]) != ours["total"]:
        raise Failure(f"the two tools give different totals for {path.name}")


def compare(table, bench, name, path, unit):
    check_totals(bench, path, unit)
    go, dprof = zip(*((process.run_with_memory([*TOP, path]), readers.dprof_report(bench, path))
                      for _ in range(bench.runs)))
    workload = f"{name}, {mebibytes(path.stat().st_size)}"
    table.add_ratio("time", workload,
                    *(median(cost.seconds for cost in costs) for costs in (go, dprof)), seconds, 5)
    table.add_ratio("peak RSS", workload,
                    *(median(cost.peak_bytes for cost in costs) for costs in (go, dprof)),
                    mebibytes, 4)


def measure(bench):
    folder = bench.new_folder()
    table = Table(columns=("pprof", "dprof"))
    compare(table, bench, "Go's heap", go_heap.write(folder), "B")
    compare(table, bench, "made-up CPU", exported(bench, folder), "ns")
    return table
