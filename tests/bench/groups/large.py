from statistics import median

import large_program
import process
import readers
import recordings
from groups.report import add_time
from table import Table, number, seconds

TITLE = "A large program, against `perf report --stdio` and llvm-symbolizer"


def list_addresses(bench, program, trace):
    with trace.open("rb") as file:
        text = process.output([bench.tools / "trace-addresses", program], stdin=file)
    addresses = sorted({int(line, 16) for line in text.split()})
    if not addresses:
        raise process.Failure(f"the trace has no addresses in {program}")
    return addresses


def time_naming(bench, program, addresses):
    """The median seconds of llvm-symbolizer and of dprof."""
    path = bench.new_folder() / "addresses"
    path.write_text("".join(f"{address:#x}\n" for address in addresses))
    commands = (["llvm-symbolizer", "--inlines", "--demangle", f"--obj={program}"],
                [bench.tools / "resolve", program])

    def once(command):
        with path.open() as file:
            return process.run(command, stdin=file).seconds

    return map(median, zip(*([once(command) for command in commands] for _ in range(bench.runs))))


def measure(bench):
    program = bench.once(large_program.build)
    runs = recordings.interleave(bench, [recordings.DPROF, recordings.PERF], large_program.run)
    perf, dprof = readers.compare_reports(bench, runs[recordings.PERF], runs[recordings.DPROF])
    addresses = list_addresses(bench, program, runs[recordings.DPROF][0].path)
    table = Table(columns=("peer", "dprof"))
    name = f"large, {number(large_program.debug_info_bytes(program) / 1e6)} MB"
    add_time(table, "`report`, against perf", name, perf, dprof, target=20)
    table.add_ratio(f"naming {len(addresses):,} addresses, against llvm-symbolizer", name,
                    *time_naming(bench, program, addresses), seconds, target=1)
    return table
