"""Runs the Makefile on the build that is being tested, and tries a copy of dprof."""
import collections
import os
import subprocess

from harness import ROOT, TIMEOUT_S, require


def make(target, **variables):
    """Nothing is rebuilt, as the compiler and flags of that build are not known here."""
    build = os.path.relpath(os.path.dirname(os.environ.get("DPROF") or ROOT / "build/dprof"), ROOT)
    settings = [f"{name}={value}" for name, value in variables.items()]
    # A strict umask must not keep other users from what is installed.
    subprocess.run([require("make"), "-s", "-C", ROOT, "-o", f"{build}/dprof", f"BUILD={build}",
                    target, *settings], check=True, env={"PATH": os.environ["PATH"]},
                   umask=0o077, timeout=TIMEOUT_S)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def self_costs(dprof, metric):
    lines = dprof.run("export", "--format", "folded", "--metric", metric).out.splitlines()
    costs = collections.Counter()
    for stack, value in (line.rsplit(" ", 1) for line in lines):
        costs[stack.split(";")[-1]] += int(value)
    return costs


def recorded_costs(dprof, metric, *arguments):
    """Of a command that runs tests/programs/either_libc.c, in the order of its functions."""
    assert dprof.record(*arguments).out == "done\n"
    assert "in_main" in dprof.run("report", "--metric", metric).out
    costs = self_costs(dprof, metric)
    return [costs[name] for name in ("in_main", "in_thread", "in_child")]


def check_heap(dprof, *command):
    assert recorded_costs(dprof, "live-bytes", "--heap=1", *command) == [7000, 600, 100]


def check_cpu_heap_and_calls(dprof, *command):
    assert recorded_costs(dprof, "samples", *command)[0] > 0
    check_heap(dprof, *command)
    assert recorded_costs(dprof, "calls", "--calls", *command) == [7, 3, 2]
