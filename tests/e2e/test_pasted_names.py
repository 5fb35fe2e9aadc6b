"""A name from a list selects that function, though it reads as a pattern."""
import pytest

from test_heap_views import write

STACKS = ["main;[sleeping]", "main;main.run", "main;main.run.func1", "main;http.(*conn).serve",
          "main;mainXrun"]
JS = """
const [pattern] = arguments;
return loadProfile().then(({ functions }) => {
    const matches = matchRule(functions, pattern);
    return functions.filter((_, id) => matches[id]).map(({ name }) => name).sort();
});
"""
CASES = {
    "[sleeping]": ["[sleeping]"],
    "[waiting on a lock]": [],
    "main.run": ["main.run"],
    "main.ru": ["main.run", "main.run.func1", "mainXrun"],
    "http.(*conn).serve": ["http.(*conn).serve"],
    "[XY]": ["mainXrun"],
    "mainXrun@[jit]": ["mainXrun"],
    "mainXrun@libc.so.6": [],
}


@pytest.fixture
def trace(dprof):
    write(dprof, [f"0 10 10 main 1 {stack}" for stack in STACKS])


def leaves(dprof, *options):
    return sorted(row["name"] for row in dprof.report(*options)["rows"] if row["self"])


@pytest.mark.parametrize("pattern", CASES)
def test_on_the_command_line(dprof, trace, pattern):
    assert leaves(dprof, "--focus", pattern) == CASES[pattern]
    assert sorted(leaves(dprof, "--ignore", pattern) + CASES[pattern]) == leaves(dprof)


def test_in_the_page(dprof, trace, browser):
    dprof.run("flame", "-o", "page.html")
    browser.open(dprof.folder / "page.html")
    assert {pattern: browser.run(JS, pattern) for pattern in CASES} == CASES


def test_what_is_neither_a_pattern_nor_a_name_is_refused(dprof, trace):
    assert "nor a function's whole name" in dprof.error("report", "--hide", "a.(*b).c", status=2)
