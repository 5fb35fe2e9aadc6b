"""Measures dprof beside perf and prints Markdown tables. README.md gives the method."""
import argparse
import importlib
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import machine
from bench import Bench
from process import Failure

HERE = Path(__file__).resolve().parent
GROUPS = sorted(path.stem for path in (HERE / "groups").glob("*.py"))


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP",
                        help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--runs", type=int, default=3, metavar="N",
                        help="take medians of N runs (default: 3)")
    parser.add_argument("--cap", type=float, default=20, metavar="SECONDS",
                        help="stop perf report after this long (default: 20)")
    arguments = parser.parse_args()
    for name in arguments.groups:
        if name not in GROUPS:
            parser.error(f"unknown group '{name}'; the groups are {', '.join(GROUPS)}")
    if arguments.runs < 1 or not 0 < arguments.cap <= 86400:
        parser.error("--runs must be at least 1, and --cap above 0 and at most a day")
    return arguments


def run_group(bench, name):
    """Prints the group's table, or why there is none. Returns whether it could measure."""
    group = importlib.import_module(f"groups.{name}")
    try:
        table = group.measure(bench)
    except Failure as failure:
        print(f"bench: {name}: {failure}", file=sys.stderr)
        return False
    print(f"### {group.TITLE}\n\n{table}\n", flush=True)
    return True


def main():
    arguments = parse_arguments()
    dprof = Path(os.environ.get("DPROF", HERE.parents[1] / "build/dprof"))
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="dprof-bench-") as folder:
        bench = Bench(Path(folder), dprof, arguments.runs, arguments.cap)
        print(machine.describe(bench), end="\n\n", flush=True)
        measured = [run_group(bench, name) for name in arguments.groups or GROUPS]
    print(f"Measured in {time.monotonic() - start:.0f} s.")
    return 0 if all(measured) else 1


if __name__ == "__main__":
    # Commands run in sessions of their own, so only unwinding ends them.
    for fatal in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(fatal, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"bench: {failure}")
