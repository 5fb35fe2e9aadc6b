"""The regions of dprof.h, alone and among traced calls, and their OCaml module."""
import os
import shutil

import pytest

from cases import CALLS_WARNING, Case
from harness import ROOT, require

IN_C = {"outer": 1, "outer;inner": 3, "scope": 2, "scope;second": 2, "early": 1, "early;late": 1,
        "late;within": 1, "unfinished": 1}
IN_CXX = IN_C | {"timer": 2, "timer;failing": 1, "caught": 1, "timer;timed": 1}


def build(dprof, programs, compiler="gcc", standard="c++17"):
    dprof.run_program(require(compiler), "-x", standard.rstrip("0123456789"), f"-std={standard}",
                      "-Wall", "-Wextra", "-pedantic", "-Werror", "-O2", "-I", dprof.binary.parent,
                      "-fno-optimize-sibling-calls", "-o", "prog",
                      programs.sources / "calls_guests/regions.c", "-lstdc++")


def calls(dprof):
    """Without those of the compiler's start files, which are traced if they have unwind tables."""
    return {";".join(stack): count for stack, count in dprof.folded("--metric", "calls").items()
            if count and not {"frame_dummy", "__do_global_dtors_aux"} & set(stack)}


@pytest.mark.parametrize("compiler, standard", [("gcc", "c89"), ("clang", "c99"), ("gcc", "c++11"),
                                                ("clang", "c++17")])
def test_they_need_no_option_and_no_recorder(dprof, programs, compiler, standard):
    build(dprof, programs, compiler, standard)
    plain = dprof.run_program("./prog")
    assert (plain.err, os.listdir(dprof.folder)) == ("", ["prog"])
    for flags in ([], ["--heap"]):
        assert dprof.record(*flags, "./prog").out == plain.out
        assert calls(dprof) == (IN_CXX if "++" in standard else IN_C)


def test_they_nest_with_traced_calls(dprof, programs):
    build(dprof, programs)
    dprof.record("--no-libcalls", "./prog")
    assert calls(dprof) == {
        "main": 1, "main;nested": 1, "main;nested;outer": 1, "main;nested;outer;inner": 3,
        "main;nested;outer;inner;step": 3, "main;nested;step": 1,
        "main;scoped": 2, "main;scoped;scope": 2, "main;scoped;scope;second": 2,
        "main;scoped;scope;second;step": 1,
        "main;overlapping": 1, "main;overlapping;early": 1, "main;overlapping;early;late": 1,
        "main;overlapping;late;within": 1,
        "main;in_cxx": 1, "main;in_cxx;Timer::Timer": 2, "main;in_cxx;Timer::Timer;timer": 2,
        "main;in_cxx;timer;step": 1, "main;in_cxx;timer;fail": 1,
        "main;in_cxx;timer;fail;failing": 1, "main;in_cxx;timer;Timer::~Timer": 2,
        "main;in_cxx;caught": 1, "main;in_cxx;timer;timed": 1, "main;in_cxx;step": 1,
        "main;unfinished": 1}


def test_ocaml_has_them(dprof, programs):
    for path in [*(ROOT / "lib/runtime/ocaml").iterdir(), ROOT / "lib/runtime/dprof.h"]:
        shutil.copyfile(path, dprof.folder / path.name)
    case = Case("calls_guests/regions.ml")
    for _ in case.record_each(dprof, programs, ["", "--count-only"], CALLS_WARNING):
        case.check(dprof)


def test_the_cost_of_counting_is_not_measured_against_regions(dprof):
    (dprof.folder / "brief.c").write_text(
        '#include "dprof.h"\n#include <time.h>\n'
        'int main(void) { while (clock() < 20000) {} DPROF_REGION("brief"); }\n')
    dprof.run_program("gcc", "-O2", "-I", ROOT / "lib/runtime", "-o", "brief", "brief.c")
    dprof.record("--count-only", "./brief")
    for metric in ("calls", "time"):
        assert "of this time" not in dprof.run("report", "--metric", metric).out
    assert "of the CPU time" in dprof.run("report", "--metric", "calls").out
