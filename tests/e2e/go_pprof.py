"""Reads profile.pb.gz with the real `go tool pprof`."""
import re

from harness import require

TOP_ROW = re.compile(r"\s*(\d+)\w*\s+\S+%\s+\S+%\s+(\d+)\w*\s+\S+%\s+(.+?)( \([\w-]*inline\))?")


def pprof(dprof, *options):
    return dprof.run_program(require("go"), "tool", "pprof", *options, "profile.pb.gz")


def top(dprof, *options):
    """(self, total) by name, exact and unpruned."""
    result = pprof(dprof, "-top", "-nodefraction=0", "-unit=ns", *options)
    assert re.fullmatch(r"(tagfocus:Interpreted .*\n)?", result.err)
    rows = [TOP_ROW.fullmatch(line) for line in result.out.split("cum%\n")[1].splitlines()]
    return {row[3]: (int(row[1]), int(row[2])) for row in rows}
