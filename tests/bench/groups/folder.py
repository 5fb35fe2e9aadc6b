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

    def cost(*arguments):
        runs = [readers.dprof_report(bench, *arguments) for _ in range(bench.runs)]
        return median(run.seconds for run in runs), median(run.peak_bytes for run in runs)

    table = Table(columns=("one file", "folder"))
    one_time, one_memory = cost(trace)
    for name, *options in [("a minute", "--time", "03:10"), ("an hour", "--time", "last-1h"),
                           ("the day",)]:
        time, memory = cost(day, *options)
        table.add("time", name, seconds(one_time), seconds(time))
    table.add("peak RSS", "the day", mebibytes(one_memory), mebibytes(memory),
              f"{memory / one_memory:.2f}x", "under 2x", memory < 2 * one_memory)
    return table
