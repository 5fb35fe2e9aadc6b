"""The examples in the documentation, taken from the pages and run in order.

To cover another page, add it to PAGES, and to `reader` the files that it takes for granted.
"""
import re
import shutil

import pytest

from examples import ProfileServer, Reader, examples_in
from harness import require, require_sampling

PAGES = ["man/dprof-migrating.7"]

# Of these, only the options' names are checked, against --help.
NOT_RUN = {
    "dprof record -a": "it records the whole machine",
    "dprof record --cgroup DIR": "it needs root, and records all that is in the cgroup",
}

# These run with a change, besides the process and the server that Reader puts into all.
CHANGED = {
    "dprof agent -S shop -E prod ./prog": "--dry-run, or it would send to localhost:8126",
    "dprof agent -p 4242": "--dry-run, or it would send to localhost:8126",
    "dprof record -p 4242 --duration 30s": "a shorter time, to keep the test short",
}

# What an example must show, by the first pattern that it matches. Most show the stand-in's work.
FUNCTION = "parse"
EXPECTED = [
    (r"dprof (record|pack)", r"wrote"),
    (r"dprof agent", r"service"),
    (r"--metric off-cpu", r"parse|\[blocked\]"),  # a short wait may end before its stack is read
    (r"dprof replay", r'(parse\(|openat\(AT_FDCWD, )"./prog"'),
    (r"--by module", r"%.* prog\n"),
    (r"--by line", r"stand_in\.c:\d+"),
    (r"", FUNCTION),
]


@pytest.fixture
def reader(dprof, programs):
    require_sampling()
    folder = dprof.folder
    shutil.copy(programs.build("stand_in.c"), folder / "prog")

    dprof.record("-o", "setup.data", "./prog")
    for name in "a.pb.gz", "b.pb.gz":
        dprof.run("export-pprof", "-i", "setup.data", "-o", name)
    dprof.run_program(require("perf"), "record", "-q", "-N", "-e", "cpu-clock:u", "-g",
                      "--user-callchains", "-o", "perf.data", "./prog")
    dprof.run_program(programs.build("stand_in.c", "-Wl,--no-as-needed", "-lprofiler"),
                      env={"CPUPROFILE": "cpu.prof", "CPUPROFILE_FREQUENCY": "1000"})

    service = dprof.start_program("./prog", "forever")
    with ProfileServer((folder / "a.pb.gz").read_bytes()) as server:
        yield Reader(dprof, service.pid, server.address, FUNCTION)


def check_options(dprof, example):
    _, command, *words = example.split()
    known = re.findall(r"(?<![\w-])--?\w[\w-]*", dprof.run(command, "--help").out)
    assert {word for word in words if word.startswith("-")} <= set(known), example


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_work(dprof, reader, page):
    examples = examples_in(page)
    assert examples
    for example in examples:
        print(example)  # the last one shown is the one that failed
        if example in NOT_RUN:
            check_options(dprof, example)
            continue
        expected = next(text for pattern, text in EXPECTED if re.search(pattern, example))
        assert re.search(expected, reader.run(example)), example


def test_what_is_checked_only_in_part_is_listed():
    examples = {example for page in PAGES for example in examples_in(page)}
    assert set(NOT_RUN) <= examples
    changed = {text for text in examples if re.search(r"dprof (agent|upload)|--duration", text)}
    assert set(CHANGED) == changed - set(NOT_RUN)


@pytest.mark.parametrize("line", [
    "record -a", "record -qa", "top --all", "record --cgroup=DIR", "record -p1", "record --pid=1",
    "report -i http://example.invalid/heap", "report -i localhost:8126", "report && true"])
def test_other_targets_are_refused_before_anything_runs(line):
    with pytest.raises(AssertionError):
        Reader(None, 0, "", FUNCTION).adapt(line.split())
