import json
from statistics import median

import process
import recordings
from process import Failure
from table import Table, seconds

TITLE = "`annotate`, against `perf annotate --stdio`"


def hottest_function(bench, path):
    """Of the program's own, and not inlined: perf annotates only symbols."""
    report = process.output([bench.dprof, "report", "-i", path, "--no-inline", "--format", "json"])
    return next(row["name"] for row in json.loads(report)["rows"] if row["module"] == "regex")


def measure(bench):
    runs = recordings.shared(bench, "regex")
    function = hottest_function(bench, runs[recordings.DPROF][0].path)
    perf_commands = [[*bench.perf, "annotate", "-i", run.path, "--stdio", "--symbol", function]
                     for run in runs[recordings.PERF]]
    # perf succeeds even if it knows no such symbol.
    if "Disassembly of section" not in process.output(perf_commands[0]):
        raise Failure(f"perf did not annotate {function}")
    perf, dprof = [], []
    for perf_command, ours in zip(perf_commands, runs[recordings.DPROF]):
        bench.empty_cache()
        dprof.append(process.run([bench.dprof, "annotate", "-i", ours.path, function]))
        perf.append(process.run(perf_command, bench.cap))
    table = Table()
    medians = (median(cost.seconds for cost in costs) for costs in (perf, dprof))
    table.add_ratio("time, the hottest function", "regex", *medians, seconds, 5,
                    any(cost.capped for cost in perf))
    return table
