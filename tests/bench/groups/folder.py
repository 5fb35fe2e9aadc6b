import datetime
import os
from statistics import median

import process
import readers
import workloads
from table import Table, mebibytes, seconds

TITLE = "`report` on a folder with a day of windows, against one of its files"
WINDOWS = 1440


def fill(bench, folder):
    """Every window is a link to one recording of Redis."""
    trace = folder / "window.data"
    workloads.redis(bench, [bench.dprof, "record", "--heap", "-o", trace, "--"], folder)
    process.run([bench.dprof, "pack", "-i", trace])
    (folder / "day").mkdir()
    for minute in range(WINDOWS):
        start = datetime.datetime(2026, 3, 2) + datetime.timedelta(minutes=minute)
        os.link(trace, folder / f"day/dprof-{start:%Y%m%dT%H%M%S}.000Z-60000ms-00000001.data")
    return trace, folder / "day"


def measure(bench):
    trace, day = fill(bench, bench.new_folder())

    def cpu_time(*arguments):
        command = [bench.dprof, "report", "--limit", "0", "-i", *arguments]
        return seconds(median(process.run(command).own_cpu_seconds for _ in range(bench.runs)))

    table = Table(columns=("one file", "folder"))
    one_time = cpu_time(trace)
    for name, *options in [("a minute", "--time", "03:10"), ("an hour", "--time", "last-1h"),
                           ("the day",)]:
        table.add("CPU time", name, one_time, cpu_time(day, *options))
    one, whole = (readers.dprof_report(bench, path).peak_bytes for path in (trace, day))
    table.add("peak RSS", f"the day, {mebibytes(WINDOWS * trace.stat().st_size)}", mebibytes(one),
              mebibytes(whole), f"{whole / one:.2f}x", "under 2x", whole < 2 * one)
    return table
