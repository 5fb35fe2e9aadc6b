"""Whole stacks and right names for each compiler, linker and runtime."""
import pytest

from cases import Case
from harness import IS_ROOT


@pytest.mark.parametrize("case", Case.all_in("stacks"), ids=str)
def test_case(dprof, programs, case):
    case.record(dprof, programs)
    case.check(dprof)


def test_hiding_ocamls_glue_joins_caller_and_callee(dprof, programs):
    Case("stacks/ocaml_collector.ml").record(dprof, programs)
    stacks = dprof.folded("--hide", "caml_c_call")
    assert "caml_c_call" not in stacks.names()
    stacks.assert_share("**;App.entry;App.collect;caml_gc_full_major;**", 10)


def test_stripped_go_keeps_its_lines(dprof, programs):
    case = Case("stacks/go_inlines.go", "stripped")
    case.record(dprof, programs)
    hottest = dprof.run("report", "--by", "line", "-n", 1).out
    assert f"go_inlines.go:{programs.line_of(case.source, 'the hot line')}" in hottest


@pytest.mark.skipif(not IS_ROOT, reason="only root can give a file away")
def test_another_users_perf_map_is_ignored(dprof, programs):
    case = Case("stacks/jit_untrusted_map.c")
    case.record(dprof, programs, "./prog 12345", privileged=True)
    case.check(dprof, privileged=True)
    assert "belongs to another user" in dprof.run("report", privileged=True).out
