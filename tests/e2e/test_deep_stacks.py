"""Stacks beyond a sample's copy reach their root, and never another's."""
import pytest

from cases import Case
from harness import require_sampling


@pytest.mark.parametrize("case", Case.all_in("deep"), ids=str)
def test_case(dprof, programs, case):
    require_sampling()
    if dprof.run_program(programs.build("has_watchpoints.c"), status=None).status:
        pytest.skip("this machine has no hardware watchpoints")
    case.record(dprof, programs)
    case.check(dprof)


def test_callers_that_change_too_soon_are_left_out_with_a_note(dprof, programs):
    Case("deep/roots_take_turns.c").record(dprof, programs)
    dprof.folded().assert_share("[truncated];descend;**;descend;*_leaf", 5)
    assert "deeper than" in dprof.run("report").out


def test_a_coroutine_that_changes_threads_gets_no_stale_callers(dprof, programs):
    dprof.record(programs.build("wandering_coroutine.c"))
    stacks = dprof.folded()
    assert stacks.value("**;left_leaf") and stacks.value("**;right_leaf")
    assert stacks.value("**;left;**;right_leaf") + stacks.value("**;right;**;left_leaf") == 0
