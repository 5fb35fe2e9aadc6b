"""Functions that look alike stay apart, and each can be named."""
import re

import pytest


@pytest.fixture(scope="module")
def recorded(module_dprof, programs):
    module_dprof.record(programs.build("namesakes.cpp", "-O1", "-fno-inline"))
    return module_dprof


@pytest.mark.parametrize("stem", ["main::{lambda", "run<"])
def test_lambdas_and_the_templates_that_take_them_stay_apart(recorded, stem):
    rows = [row for row in recorded.report("--sort", "total")["rows"]
            if row["name"].startswith(stem)]
    assert [row["total"] / 1e6 for row in rows] == pytest.approx([300, 100], rel=0.3)


def test_a_trace_does_not_differ_from_itself(recorded):
    assert not any(row["total_change"] for row in recorded.report("--base", "dprof.data")["rows"])


def test_long_candidates_are_offered_by_number(recorded):
    assert "'spin#2'" in recorded.error("graph", "spin")
    assert "spin<std::map" in recorded.run("graph", "spin#1").out
    assert "spin<std::vector" in recorded.run("graph", "spin<…>#2").out
    assert recorded.report("--focus", "spin<…>")["total"] / 1e6 == pytest.approx(120, rel=0.3)


def test_no_row_of_a_recursive_function_exceeds_its_total(recorded):
    shares = re.findall(r"([\d.]+)%", recorded.run("annotate", "fib").out)
    assert 90 < max(map(float, shares)) <= 100


def test_a_limit_on_an_empty_selection_fails(recorded):
    result = recorded.run("diff", "--focus", "absent", "--fail-above", 5, "dprof.data",
                          "dprof.data", status=1)
    assert "not checked" in result.err
