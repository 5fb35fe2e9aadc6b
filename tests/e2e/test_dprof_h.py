"""dprof.h, with no recorder, a plain one, and one that records the heap."""
import os

import pytest

from harness import require

SOURCE = "heap_guests/steered.c"
PHASES = ["before", "started", "stopped", "resumed"]
LINKINGS = {"pie": [], "no-pie": ["-fno-pie", "-no-pie"], "static": ["-static"],
            "static-runtime": ["-static", "-L{0}", "@{0}/libdprof.wrap"]}
RECORDABLE = ["pie", "no-pie", "static-runtime"]


def build(dprof, programs, linking="pie"):
    flags = ["-I{0}", "-fno-optimize-sibling-calls", "-Wl,--fatal-warnings", *LINKINGS[linking]]
    return programs.build(SOURCE, *(flag.format(dprof.binary.parent) for flag in flags))


def by_phase(stacks):
    return [stacks.value(f"_start;**;main;{phase};**") for phase in PHASES]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("standard", ["c89", "c99", "c11", "c++11", "c++17"])
def test_it_compiles_without_warnings(dprof, programs, compiler, standard):
    # A file that calls nothing must not warn of what is unused.
    (dprof.folder / "unused.c").write_text("#include <dprof.h>\n#include <dprof.h>\n")
    dprof.run_program(require(compiler), "-x", standard.rstrip("0123456789"), f"-std={standard}",
                      "-Wall", "-Wextra", "-pedantic", "-Werror", "-O2", "-I", dprof.binary.parent,
                      "-o", "prog", programs.sources / SOURCE, "unused.c")
    assert dprof.record("--heap=4K", "./prog").out == "4096\n"


@pytest.mark.parametrize("linking", LINKINGS)
def test_it_does_nothing_unrecorded(dprof, programs, linking):
    result = dprof.run_program(build(dprof, programs, linking))
    assert (result.out, result.err, os.listdir(dprof.folder)) == ("0\n", "", [])


@pytest.mark.parametrize("linking, flags", [("pie", ""), ("pie", "--heap"),
                                            ("pie", "--heap --paused"),
                                            *((linking, "--paused") for linking in RECORDABLE)])
def test_samples_follow_start_and_stop(dprof, programs, linking, flags):
    # The recorder is not the parent.
    dprof.record(*flags.split(), "sh", "-c", f"{build(dprof, programs, linking)}; exit $?")
    sampled = [count > 0 for count in by_phase(dprof.folded("--metric", "samples"))]
    assert sampled == ["--paused" not in flags, True, False, True]
    shown = dprof.run("info").out
    assert "first" in shown and "snapshot-2" in shown


@pytest.mark.parametrize("linking", RECORDABLE)
@pytest.mark.parametrize("flags, before", [("--heap=1", 100), ("--heap=2 --paused", 0)])
def test_blocks_follow_start_stop_and_snapshots(dprof, programs, linking, flags, before):
    dprof.record(*flags.split(), build(dprof, programs, linking))
    assert by_phase(dprof.folded("--metric", "alloc-bytes")) == [before, 200, 0, 800]
    assert by_phase(dprof.folded("--metric", "live-bytes", "--at", "first")) == [before, 200, 0, 0]
    assert by_phase(dprof.folded("--metric", "live-bytes")) == [before, 0, 0, 800]


@pytest.mark.parametrize("flag", ["--heap=1", "--heap=2"])
def test_a_custom_allocator_reports_its_blocks(dprof, programs, flag):
    dprof.record(flag, build(dprof, programs))
    for metric, of_pool, of_sample in [("alloc-count", 10, 50), ("live-bytes", 7 * 64, 5000)]:
        stacks = dprof.folded("--metric", metric).matching("[custom];**")
        assert stacks.value("[custom];_start;**;main;use_pool") == of_pool
        assert stacks.value("[custom];main") == of_sample
        assert stacks.total() == of_pool + of_sample


def test_a_plain_recording_takes_no_blocks(dprof, programs):
    assert dprof.record(build(dprof, programs)).out == "0\n"
    assert "--heap" in dprof.error("report", "--metric", "alloc-bytes")
