"""From a key to the finished picture, on a made-up trace with a million tree nodes."""
import os
import pty
import select
import subprocess
import termios
import time
from pathlib import Path
from statistics import median

from process import Failure, run
from table import Table, seconds

TITLE = "`tui` on a million tree nodes, from a key to the finished picture"
NODES = 1_000_000
TARGET_S = 0.05
ROWS, COLUMNS = 50, 200
QUIET_S = 0.002
MAKE_TRACE = Path(os.environ.get("DPROF", Path(__file__).parents[3] / "build/dprof")).with_name(
    "make-trace")

# Each is pressed in every view: with the cursor on the hot path, on the first row, and after a
# search for a rare function.
PLACES = ["", "g", "/step9001\r"]
VIEWS = "12345678"
KEYS = {
    "callers, code, name, help": "cuauw\x1b?\x1b",
    "focus, ignore, hide, and back": "fuxuHu",
    "fold, inline, metric, and back": "rimuuu",
    "sort, group, and metric by line": "sssvmuvvv",
    "search": "/step77\rnNN\x1b",
    "move, page": "jk \x02Gg",
    "expand, collapse, zoom": "l*h-\r",
}
VIEW_CHANGE = "change the view"


class Browser:
    def __init__(self, bench, trace):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLUMNS))
        start = time.perf_counter()
        self.child = subprocess.Popen(
            [bench.dprof, "tui", "-i", trace], stdin=slave, stdout=slave, stderr=slave,
            start_new_session=True,
            env=os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})
        os.close(slave)
        shown = b""
        while b"? keys" not in shown:
            shown += self.read()
        self.load_seconds = self.finish_picture() - start

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.kill()
        self.child.wait()
        os.close(self.master)

    def read(self):
        try:
            return os.read(self.master, 1 << 16)
        except OSError:
            raise Failure("dprof tui ended early") from None

    def is_asleep(self):
        return Path(f"/proc/{self.child.pid}/stat").read_text().rsplit(")")[-1].split()[0] in "SZ"

    def finish_picture(self):
        """The time of the last byte that came before dprof waited for a key again."""
        last = time.perf_counter()
        while True:
            was_asleep = self.is_asleep()
            if select.select([self.master], [], [], QUIET_S)[0]:
                self.read()
                last = time.perf_counter()
            elif was_asleep and self.is_asleep():
                return last
            elif not was_asleep:
                last = time.perf_counter() - QUIET_S  # work that draws nothing counts too

    def press(self, key):
        start = time.perf_counter()
        # A second Escape spares the wait for the rest of a sequence.
        os.write(self.master, key.replace("\x1b", "\x1b\x1b").encode())
        return self.finish_picture() - start

    def type(self, keys):
        return [self.press(key) for key in keys]


def tour(browser):
    """The seconds that each press took, by the kind of key."""
    times = {VIEW_CHANGE: []} | {name: [] for name in KEYS}
    for place in PLACES:
        for view in VIEWS:
            # Changing the metric drops every view, so that each is built anew.
            browser.type("U1m" + place + "\x1b")
            times[VIEW_CHANGE].append(browser.press(view))
            for name, keys in KEYS.items():
                browser.press(view)
                times[name] += browser.type(keys)
    return times


def slowest(tours):
    """Each press counts with its median over the runs."""
    return max(map(median, zip(*tours)))


def measure(bench):
    trace = bench.new_folder() / "million.data"
    with trace.open("wb") as file:
        run([MAKE_TRACE, NODES], stdout=file)
    loads, ranges, tours = [], [], []
    for _ in range(bench.runs):
        with Browser(bench, trace) as browser:
            loads.append(browser.load_seconds)
            tours.append(tour(browser))
            ranges.append(browser.type("1t1s-\r")[-1])
    table = Table(columns=("presses", "slowest"))
    for name in tours[0]:
        worst = slowest(times[name] for times in tours)
        table.add(name, "made up", str(len(tours[0][name])), seconds(worst),
                  target=f"{seconds(TARGET_S)} or less", met=worst <= TARGET_S)
    table.add("load", "made up", "", seconds(median(loads)))
    table.add("time range, which loads again", "made up", "1", seconds(median(ranges)))
    return table
