"""The files that gperftools itself writes, with google-pprof as the other reader."""
import os
import re
import shutil
import struct

import pytest

from harness import require
from saved_text import SAVED_AS

PROFILER = ("-Wl,--no-as-needed", "-lprofiler")


def profile_cpu(dprof, program):
    dprof.run_program(program, env={"CPUPROFILE": "cpu.prof", "CPUPROFILE_FREQUENCY": "250"})
    return dprof.folder / "cpu.prof"


@pytest.fixture(scope="module")
def shares(programs):
    return programs.build("shares.c", *PROFILER)


@pytest.fixture(scope="module")
def cpu_file(module_dprof, shares):
    return profile_cpu(module_dprof, shares)


@pytest.fixture(scope="module")
def blocks(programs):
    return programs.build("tcmalloc_blocks.cpp", "-ltcmalloc")


@pytest.fixture(scope="module")
def heap_file(module_dprof, blocks):
    module_dprof.run_program(blocks, env={"HEAPPROFILE": "blocks"})
    return max(module_dprof.folder.glob("blocks.*.heap"))


def google_pprof(dprof, program, path, *options):
    """The total, and each function's own with its callees'."""
    out = dprof.run_program(require("google-pprof"), "--text", *options, program, path).out
    rows = re.findall(r"^ *\d+ +\S+% +\S+% +(\d+) +\S+% (\w+)", out, re.MULTILINE)
    return int(re.search(r"Total: (\d+)", out)[1]), {name: int(value) for value, name in rows}


def test_cpu_agrees_with_google_pprof(module_dprof, shares, cpu_file):
    total, expected = google_pprof(module_dprof, shares, cpu_file)
    stacks = module_dprof.folded("-i", cpu_file, "--metric", "samples")
    assert stacks.total() == total
    assert stacks.value("**;main;early;**") == expected["early"]
    assert stacks.value("**;main;late;mix_[i];**") == expected["mix"]
    assert stacks.value("**;worker_main;crunch;**") == expected["crunch"]
    result = module_dprof.report("-i", cpu_file, "--focus", "^early$")
    assert (result["metric"], result["total"]) == ("cpu", expected["early"] * 4_000_000)


def test_cpu_has_lines_and_code(module_dprof, cpu_file):
    assert "the longer line" in module_dprof.run("annotate", "early", "-i", cpu_file).out


def test_the_heap_profiler_is_exact(module_dprof, programs, heap_file):
    def stacks(*options):
        return module_dprof.folded("-i", heap_file, *options)

    assert stacks().value("**;main;keep_large") == 2000 * 200_000
    assert stacks().value("**;churn") == 0
    assert stacks("--metric", "live-count").value("**;main;keep_small") == 10_000
    assert stacks("--metric", "alloc-bytes").value("**;main;churn") == 300 * 1000
    assert stacks("--metric", "alloc-count").value("**;main;churn") == 300
    assert stacks().value("[truncated];descend;**;descend") == 777
    line = programs.line_of("tcmalloc_blocks.cpp", "the small blocks")
    assert f"tcmalloc_blocks.cpp:{line}" in module_dprof.run("report", "-i", heap_file, "--by",
                                                             "line").out


def test_a_sampled_heap_is_scaled_as_google_pprof_does(dprof, blocks):
    path = dprof.folder / "sampled.heap"
    path.write_bytes(dprof.run_program(blocks, env={"TCMALLOC_SAMPLE_PARAMETER": "524288"}).stdout)
    stacks = dprof.folded("-i", path)
    _, expected = google_pprof(dprof, blocks, path, "--show_bytes")
    for name, size in (("keep_large", 400e6), ("keep_small", 200e6)):
        assert stacks.value(f"**;main;{name}") == pytest.approx(expected[name], rel=1e-4)
        assert stacks.value(f"**;main;{name}") == pytest.approx(size, rel=0.35)
    assert "estimated from one sample every 512 KiB" in dprof.run("report", "-i", path).out


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_as_people_save_it(module_dprof, heap_file, way):
    data = SAVED_AS[way](heap_file.read_text())
    assert module_dprof.folded("-i", "-", "--no-inline", input=data) == module_dprof.folded(
        "-i", heap_file, "--no-inline")


def test_a_binary_that_is_not_the_one_that_ran_gives_no_names(dprof, programs, shares):
    program = dprof.folder / "app"
    shutil.copy(shares, program)
    path = profile_cpu(dprof, program)

    def outcome(*options):
        result = dprof.report("-i", path, "--limit", 0, "--no-inline", *options)
        return "early" in {row["name"] for row in result["rows"]}, " ".join(result["notes"])

    assert outcome()[0] and "app" not in outcome()[1]
    later = path.stat().st_mtime + 60
    os.utime(program, (later, later))
    assert not outcome()[0] and "app is newer than the profile" in outcome()[1]

    copy = dprof.folder / "root" / program.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.copy(shares, copy)
    program.unlink()
    assert not outcome()[0] and "app is gone" in outcome()[1]
    is_named, notes = outcome("--sysroot", "root")
    assert is_named and "no build ID to check app against" in notes

    shutil.copy(programs.build("shares.c", *PROFILER, "-falign-functions=4096"), copy)
    is_named, notes = outcome("--sysroot", "root")
    assert not is_named and "app is not the build that was profiled" in notes


def test_a_moved_binary_is_found_by_its_folder(dprof, programs, shares):
    shutil.copy(shares, dprof.folder / "app")
    path = profile_cpu(dprof, "./app")
    (dprof.folder / "moved").mkdir()
    (dprof.folder / "app").rename(dprof.folder / "moved/app")
    [note] = [note for note in dprof.report("-i", path)["notes"] if "app is gone" in note]
    assert "--debug-dir" in note
    found = ("-i", path, "--debug-dir", ".", "--debug-dir", "moved")
    assert "early" in dprof.folded(*found).names()
    code = dprof.run("annotate", "early", "--asm", *found).out
    assert "no machine code" not in code and re.search(r"\bret", code)
    shutil.copy(programs.build("shares.c", *PROFILER, "-falign-functions=4096"),
                dprof.folder / "moved/app")
    assert "moved/app is not the build" in " ".join(dprof.report(*found)["notes"])


def test_a_file_cut_between_its_mappings_says_so(module_dprof, cpu_file, heap_file):
    for path in (cpu_file, heap_file):
        data = path.read_bytes()
        end = data.rindex(b"\n", 0, data.index(b"/libc.so")) + 1
        assert "mappings is cut short" in " ".join(
            module_dprof.report("-i", "-", input=data[:end])["notes"])
        assert "cut short" not in " ".join(module_dprof.report("-i", path)["notes"])


def test_a_stripped_binary_is_named_from_a_debug_folder(dprof, shares):
    (dprof.folder / "debug").mkdir()
    dprof.give(dprof.folder / "debug")
    dprof.run_program("objcopy", "--only-keep-debug", shares, "debug/app.debug")
    dprof.run_program("objcopy", "--strip-all", "--add-gnu-debuglink=debug/app.debug", shares,
                      "app")
    path = profile_cpu(dprof, "./app")
    assert "early" not in dprof.folded("-i", path).names()
    assert {"early", "mix"} <= dprof.folded("-i", path, "--debug-dir", "debug").names()


MAPPING = b"1000-2000 r-xp 00000000 00:00 0 /nowhere/app\n"


def cpu_bytes(*words, size="Q", period=1000):
    return struct.pack(f"<{5 + len(words)}{size}", 0, 3, 0, period, 0, *words)


@pytest.mark.parametrize("size", "IQ")
def test_callers_lie_inside_their_calls_in_words_of_either_size(dprof, size):
    data = cpu_bytes(7, 3, 0x1010, 0x1020, 0x9000, 0, 1, 0, size=size) + MAPPING
    assert dprof.folded("-i", "-", input=data) == {("[unknown]", "app+0x1f", "app+0x10"): 7_000_000}


def test_addresses_outside_a_whole_list_are_counted(dprof):
    data = (cpu_bytes(1, 1, 0x1010, 1, 1, 0x3000, 0, 1, 0) + MAPPING
            + b"8000-9000 rw-p 00000000 00:00 0 [stack]\n")
    notes = " ".join(dprof.report("-i", "-", input=data)["notes"])
    assert "1 of 2 stacks have addresses in no listed file" in notes and "cut" not in notes


@pytest.mark.parametrize("theirs, ours", [
    ("inuse_space", "live-bytes"), ("inuse_objects", "live-count"),
    ("alloc_space", "alloc-bytes"), ("alloc_objects", "alloc-count")])
def test_pprofs_names_choose_the_heaps_metrics(module_dprof, heap_file, theirs, ours):
    assert module_dprof.report("-i", heap_file, "--metric", theirs)["metric"] == ours


HEADING = b"heap profile: 1: 10 [1: 10] @ heapprofile\n"


def test_stacks_that_the_heap_profiler_left_out_are_noted(dprof):
    data = HEADING + b"1: 4 [1: 4] @ 0x1010\nMAPPED_LIBRARIES:\n" + MAPPING
    assert "only 4 of the 10 live bytes" in " ".join(dprof.report("-i", "-", input=data)["notes"])


REFUSALS = {
    "cut header": (cpu_bytes()[:30], "offset 0: the file is cut short"),
    "period": (cpu_bytes(0, 1, 0, period=0), "offset 0: the header has"),
    "cut record": (cpu_bytes(1, 1, 0x1010, 1, 2, 0x1010), "offset 64: the file is cut short"),
    "deep": (cpu_bytes(1, 1 << 61), "offset 40: a stack has more than 65536 frames"),
    "no count": (cpu_bytes(0, 1, 5), "offset 40: a record counts no samples"),
    "large count": (cpu_bytes(1 << 62, 1, 5), "offset 40: the samples add up to centuries"),
    "mapping": (cpu_bytes(0, 1, 0) + MAPPING + b"2000-30", "offset 109: '2000-30' is not a map"),
    "cut path": (cpu_bytes(0, 1, 0) + MAPPING[:-3], "offset 64: the file is cut short inside"),
    "no mappings": (HEADING + b"1: 10 [1: 10] @ 0x1010\n", "ends without the list of mappings"),
    "figures": (HEADING + b"1: 10 [1: 1\n", "line 2: '1: 10 [1: 1' is not 'COUNT: BYTES"),
    "address": (HEADING + b"1: 10 [1: 10] @ 0x10g0\n", "line 2: '0x10g0' is not an address"),
    "large heap": (HEADING + b"1: 9223372036854775807 [1: 1] @ 0x1\n", "line 2: the figures add"),
    "large estimate": (b"heap profile: 1: 1 [1: 1] @ heap_v2/%d\n" % 2**61 + b"".join(
        b"1: %d [0: 0] @ 0x1\n" % 4**i for i in range(8)), "line 3: the figures add"),
    "kind": (HEADING.replace(b"heapprofile", b"other"), "line 1: the kind 'other' is not"),
    "go": (HEADING.replace(b"heapprofile", b"heap/1048576"), "without ?debug=1"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals_name_the_place(dprof, case):
    data, message = REFUSALS[case]
    assert message in dprof.error("report", "-i", "-", input=data)
