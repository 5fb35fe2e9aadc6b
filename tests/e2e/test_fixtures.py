"""Traces of each released version of the format. The values follow from tests/fixtures/example.c.

Those in v1-aarch64 were recorded on arm64, so each kind of machine reads the other's.

If a change fails here, users' old traces have changed their meaning. Do not record these again.
"""
import json
import re
import shlex
import shutil

import pytest
from pytest import approx

import trace_files
from harness import ROOT
from tmux import Tmux

FIXTURES = ROOT / "tests/fixtures"
MS = 10**6
NAMES = ["agent", "calls", "count-only", "cpu", "crash", "event", "flight", "heap-exact",
         "heap-sampled", "jit", "kernel", "lossy", "ptrace", "regions", "syscalls", "wall",
         "with-code"]
METRICS = {"event": "page-faults", "heap-exact": "alloc-bytes", "heap-sampled": "alloc-bytes",
           "count-only": "calls", "lossy": "page-faults"}


@pytest.fixture(scope="module", params=sorted(path.name for path in FIXTURES.glob("v*")))
def old(request, module_dprof):
    """dprof in a folder that holds each trace under its bare name."""
    for path in (FIXTURES / request.param).iterdir():
        copy = module_dprof.folder / path.stem
        shutil.rmtree(copy, ignore_errors=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
    for copy in module_dprof.folder.rglob("*"):
        module_dprof.give(copy)
    module_dprof.version = int(request.param[1:].split("-")[0])
    return module_dprof


def stacks(old, name, *options):
    return old.folded("-i", name, *options)


def calls(old, name):
    return [line.split("| ", 1)[1].strip()
            for line in old.run("replay", "-i", name).out.splitlines() if "| " in line]


@pytest.mark.parametrize("name", NAMES)
def test_each_opens_whole_in_every_view(old, name):
    info = old.info("-i", name)
    assert (info["format_version"], info["complete"]) == (old.version, True)
    assert (info["host"], info["lost"] > 0) == ("example", name == "lossy")
    chosen = ["-i", name, *(["--metric", METRICS[name]] if name in METRICS else [])]
    report = old.report(*chosen)
    assert report["total"] == old.folded(*chosen).total() > 0
    for view in ["report", "graph", "flame -o -", "export --format dot",
                 "export --format callgrind"]:
        result = old.run(*view.split(), *chosen)
        assert report["rows"][0]["name"] in result.out, view
        assert not re.search("damaged|cut short|is gone|has changed", result.err), view
    for view in ["speedscope", "chrome"]:
        assert json.loads(old.run("export", "--format", view, *chosen).out)
    assert "</html>" in old.run("flame", "--format", "html", "-o", "-", *chosen).out
    exported = old.run("export-pprof", "-o", "-", *chosen).stdout
    assert old.folded("-i", "-", input=exported).total() == report["total"]
    assert report["rows"][0]["name"] in old.run("report", *chosen, "--base", name).out
    browser = Tmux(old, shlex.join(["dprof", "tui", *chosen]) + "; echo status $?", columns=120)
    browser.wait_for("? keys")
    browser.press("3")
    browser.wait_for(report["rows"][0]["name"])
    browser.press("q")
    browser.wait_for("status 0")


@pytest.mark.parametrize("name", NAMES[1:])
def test_packing_again_keeps_the_names(old, name):
    again = old.run("pack", "-i", name, "-o", "-").stdout
    assert old.folded("-i", "-", input=again).value("**;main;**") == stacks(old, name).value(
        "**;main;**")


@pytest.mark.parametrize("name, sampler", [("cpu", "perf"), ("ptrace", "ptrace")])
def test_cpu_time(old, name, sampler):
    assert old.info("-i", name)["sampler"] == sampler
    cpu = stacks(old, name)
    assert cpu.value("_start;**;main;compute;hot;spin_[i];**") == approx(300 * MS, rel=0.1)
    assert cpu.value("**;worker;warm;spin_[i];**") == approx(100 * MS, rel=0.1)
    assert stacks(old, name, "--comm", "worker") == cpu.matching("**;worker;**")
    assert stacks(old, name, "--time", "-250ms").matching("**;warm;**").total() == 0
    lines = old.report("-i", name, "--by", "line")["rows"]
    assert "example.c" in lines[0]["file"]
    text = old.run("export", "--format", "perf-script", "-i", name).stdout
    assert old.folded("-i", "-", input=text).value("**;hot;**") == cpu.value("**;hot;**")


def test_an_added_event(old):
    faults = stacks(old, "event", "--metric", "page-faults")
    assert faults.value("**;main;touch_pages;touch") == 64


def test_lost_samples(old):
    info = old.info("-i", "lossy")
    assert info["samples"] + info["lost"] == approx(4096, rel=0.05)


def test_kernel_frames(old):
    inside = stacks(old, "kernel").value("**;main;read_zeros;read;**;vfs_read_[k];**")
    assert inside == approx(100 * MS, rel=0.15)


def test_generated_code(old):
    inside = stacks(old, "jit").value("**;main;run_generated;generated_loop_[j]")
    assert inside == approx(100 * MS, rel=0.05)


@pytest.mark.parametrize("options, kept, churned", [
    ("--metric alloc-bytes", 20500, 106400),
    ("--metric alloc-count", 16, 101),
    ("--metric live-bytes", 20500, 0),
    ("--metric peak-bytes", 10000, 100000),
    ("--metric short-lived-count", 0, 101),
    ("--at first", 10000, 0),
    ("--at second --metric live-count", 15, 0),
    ("--time first-second --metric alloc-bytes", 10000, 106400),
])
def test_every_allocation(old, options, kept, churned):
    heap = stacks(old, "heap-exact", *options.split())
    assert (heap.value("**;allocate;keep"), heap.value("**;allocate;churn")) == (kept, churned)


def test_sampled_allocations(old):
    for metric, kept, churned in [("alloc-bytes", 2000 * 8192, 6000 * 8192),
                                  ("alloc-count", 2000, 6000), ("live-bytes", 2000 * 8192, 0)]:
        heap = stacks(old, "heap-sampled", "--metric", metric)
        assert (heap.value("**;keep"), heap.value("**;churn")) == approx((kept, churned), rel=0.1)
    assert "keep" in old.run("report", "--leaks", "-i", "heap-sampled").out


def test_calls_with_their_values(old):
    lines = calls(old, "calls")
    assert lines[lines.index("call() {") + 1:lines.index("} /* call */")] == [
        *(f"square(number={number}) = {number**2};" for number in range(-1, 4)),
        "describe(name=\"world\", colour=GREEN, share=0.5, mark='x', is_set=true) {",
        'strlen("world") = 5;', "} = 5; /* describe */", "_setjmp();", "give_up() {",
        "longjmp(); /* left without return */", "} /* give_up: left without return */"]


@pytest.mark.parametrize("name", ["calls", "count-only"])
def test_counts_of_calls(old, name):
    counts = stacks(old, name, "--metric", "calls")
    assert (counts.value("**;call;square"), counts.value("**;describe;strlen")) == (5, 1)


def test_many_calls_of_two_threads_and_a_crash(old):
    assert calls(old, "crash").count("square();") == 9000
    assert stacks(old, "crash", "--metric", "calls").value("**;square") == 9000
    info = old.run("info", "-i", "crash").out
    for fact in ["SIGABRT", "call_and_crash > abort", "no function matches 'absent'"]:
        assert fact in info
    # On arm64 a jump is one instruction, which every function has room for.
    on_x86 = old.info("-i", "crash")["architecture"] == "x86_64"
    assert ("nothing is too short" in info) == on_x86


def test_regions_and_a_pause(old):
    assert calls(old, "regions") == ['region "request" {', 'region "query";',
                                     '} /* region "request" */'] * 3
    info = old.info("-i", "regions")
    times = stacks(old, "regions", "--metric", "time")
    assert 30 * MS <= times.value("request;query") < info["duration_ns"]
    assert info["paused_ns"]


def test_wall_time(old):
    wall, off_cpu = stacks(old, "wall"), stacks(old, "wall", "--metric", "off-cpu")
    assert wall.value("**;hot;**") == approx(100 * MS, rel=0.1)
    for each in (wall, off_cpu):
        assert each.value("**;wait_and_compute;nap;**;[sleeping]") == approx(100 * MS, rel=0.15)


def test_system_calls(old):
    lines = [re.sub("0x[0-9a-f]+", "@", line) for line in calls(old, "syscalls")]
    missing = "-1 ENOENT (No such file or directory);"
    assert lines[-16:] == [
        'openat(AT_FDCWD, "/dev/null", O_WRONLY) = 4;', *['write(4, "hello", 5) = 5;'] * 7,
        "close(4) = 0;", f'openat(AT_FDCWD, "/missing", O_RDONLY|O_DIRECTORY) = {missing}',
        "pipe2(@, O_CLOEXEC) = 0 [4, 5];", 'write(5, "hi", 2) = 2;', 'read(4, @, 8) = 2 "hi";',
        "socket(AF_UNIX, SOCK_STREAM, 0) = 6;",
        f'connect(6, {{AF_UNIX "/missing"}}, 110) = {missing}',
        f'execve("/missing", ["one", "two"], @) = {missing}']
    assert stacks(old, "syscalls").value("**;main;use_files;write;write_[k]") == 8
    assert stacks(old, "syscalls", "--metric", "syscall-errors").value("**;use_files;**") == 3


def test_a_flight_recording(old):
    info, cpu = old.info("-i", "flight"), stacks(old, "flight")
    assert info["dropped_ns"] + info["duration_ns"] >= 2500 * MS
    assert info["duration_ns"] >= 1000 * MS and not cpu.value("**;warm;**")
    assert cpu.value("**;hot;**") == approx(info["user_ns"] + info["system_ns"], rel=0.05)


def test_an_agents_folder(old):
    cpu = stacks(old, "agent")
    assert (cpu.value("**;warm;**"), cpu.value("**;hot;**")) == approx((500 * MS, 2000 * MS),
                                                                       rel=0.1)
    # Each later window restates the block, and can be read alone.
    last = sorted((old.folder / "agent").iterdir())[-1]
    for name in ("agent", last):
        assert stacks(old, name, "--metric", "live-bytes").value("**;run_long;keep") == 1 << 20


def test_packed_code_and_a_death_by_signal(old):
    assert old.info("-i", "with-code")["exit_status"] > 128
    assert "turn < 200000000" in old.run("annotate", "--source", "-i", "with-code").out


def test_none_names_the_machine_that_recorded_it():
    for path in FIXTURES.glob("v*/**/*.data"):
        plain = b"".join(trace_files.chunks(path.read_bytes()))
        for folder in re.findall(rb"(?<![\w.])/[a-z]{3,}/[\w.-]+", plain):
            assert re.fullmatch(rb"/opt/example|/usr/lib|/lib/.*|/etc/ld.so.cache|/dev/null",
                                folder), path
