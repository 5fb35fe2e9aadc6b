"""The examples in the README and the manual, taken from each page and run in order."""
import re
import shutil

import pytest

from agent_run import Agent
from examples import ProfileServer, Reader, examples_in, split_example
from harness import ROOT, require, require_sampling

MANUAL = sorted(f"man/{page.name}" for page in ROOT.glob("man/*.[1-8]"))
PAGES = [page for page in ["README.md", *MANUAL] if examples_in(page)]

# Of the examples that match, only the options' names are checked, against --help.
NOT_RUN = {
    r"record -a\b": "it records the whole machine",
    r"record --cgroup ": "it needs root, and records all that is in the cgroup",
    r"^sudo |^ssh ": "it needs root, or another machine",
    r"--agentless": "it names Datadog's own servers",
    r"--base-time previous": "it needs two hours of recordings",
    r"\[custom]|\[waiting on a lock]": "the stand-in has no such thing",
}

# What the test has in place of what the pages take for granted. Reader also puts in its own process
# and server, ends a recording of that, and adds --dry-run to agent and upload.
FUNCTION = "parse"
STAND_INS = {
    r"\$\(\w+ [\w-]+\)|\$!": "4242",
    r"(\./(server|shop|srv|importer)|redis-server|make)\b[^&#]*": "./prog ",
    r"\b(parse_line|handle_request|handle)\b|Mixer<7>::run": FUNCTION,
    r"localhost:4040|unix:///\S+": "localhost:6060",
    r"--listen 6060": "--listen 0",
    r"/var/lib/profiles": "profiles",
    r"~/src/server": ".",
    r"REASON": "loaded",
    r"--time 03:10": "--time last-1h",
    r"--time 2s-3s": "--time 0s-2m",
    r"--(at|since) 30s": r"--\1 loaded",
    r"--at 5m": "--at done",
}

# How the trace that a page starts with was recorded.
RECORDED_WITH = {
    "man/dprof-graph.1": ["--calls"],
    "man/dprof-report.1": ["--heap=1"],
}

# What an example must show, by the first pattern that it matches. Most show the stand-in's work.
EXPECTED = [
    (r"&$|record -q", r""),
    (r"dprof (record|pack)", r"wrote"),
    (r"dprof agent", r"Settings:"),
    (r"dprof upload", r"destination: .*127\.0\.0\.1"),
    (r"dprof snapshot", r"snapshot"),
    (r"--metric off-cpu", r"parse|\[blocked\]"),  # a short wait may end before its stack is read
    (r"dprof replay", r"parse\(|openat\(AT_FDCWD, "),
    (r"--by module", r"%.* prog\n"),
    (r"--by thread", r"prog"),
    (r"--by line", r"stand_in\.c[:,]\d+"),
    (r"--metric time$", r"last round"),
    (r"--since warm", r"warm"),  # nothing need have grown
    (r"", FUNCTION),
]


@pytest.fixture(scope="module")
def given(module_dprof, programs):
    """A folder with the files that the pages name."""
    require_sampling()
    dprof, folder = module_dprof, module_dprof.folder
    flags = ["stand_in.c", f"-I{dprof.binary.parent}"]
    shutil.copy(programs.build(*flags), folder / "prog")

    dprof.record("./prog")
    for name in "dprof.data.old", "short.data", "long.data", "main.data", "branch.data":
        dprof.run_program("cp", "dprof.data", name)
    for name in "a.pb.gz", "b.pb.gz", "before.pb.gz", "cpu.pb.gz":
        dprof.run("export-pprof", "-o", name)
    dprof.run("export", "--format", "folded", "-o", "stacks.folded")
    Agent(dprof).run("--trace-dir", "profiles", "--", "./prog")
    dprof.run_program(require("perf"), "record", "-q", "-N", "-e", "cpu-clock:u", "-g",
                      "--user-callchains", "-o", "perf.data", "./prog")
    dprof.run_program(programs.build(*flags, "-Wl,--no-as-needed", "-lprofiler"),
                      env={"CPUPROFILE": "cpu.prof", "CPUPROFILE_FREQUENCY": "1000"})
    (folder / "build").mkdir()
    return folder


@pytest.fixture
def reader(dprof, given, page):
    dprof.run_program("cp", "-R", f"{given}/.", ".")
    if page in RECORDED_WITH:
        dprof.record(*RECORDED_WITH[page], "./prog")
    with ProfileServer((given / "a.pb.gz").read_bytes()) as server:
        yield Reader(dprof, server.address, FUNCTION)


def check_options(dprof, example):
    _, (command, *words), _ = split_example(example)
    known = re.findall(r"(?<![\w-])--?\w[\w-]*", dprof.run(command, "--help").out)
    assert {word for word in words if word.startswith("-")} <= set(known), example


def with_stand_ins(example):
    for pattern, replacement in STAND_INS.items():
        example = re.sub(pattern, replacement, example)
    return example


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_work(dprof, reader, page):
    for example in examples_in(page):
        print(example)  # the last one shown is the one that failed
        if any(re.search(pattern, example) for pattern in NOT_RUN):
            check_options(dprof, example)
            continue
        expected = next(text for pattern, text in EXPECTED if re.search(pattern, example))
        assert re.search(expected, reader.run(with_stand_ins(example))), example


def test_the_pages_are_read_and_no_exception_is_stale():
    assert {"README.md", "man/dprof.1", "man/dprof-migrating.7", *RECORDED_WITH} <= set(PAGES)
    examples = "\n".join(example for page in PAGES for example in examples_in(page))
    for pattern in [*NOT_RUN, *STAND_INS]:
        assert re.search(pattern, examples, re.M), pattern


@pytest.mark.parametrize("line", [
    "record -a", "record -qa", "top --all", "record --cgroup=DIR", "record -p1", "record --pid=1",
    "report -i http://example.invalid/heap", "report -i localhost:8126", "report && true"])
def test_other_targets_are_refused_before_anything_runs(line):
    with pytest.raises(AssertionError):
        Reader(None, "", FUNCTION).adapt(line.split())
