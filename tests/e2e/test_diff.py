"""dprof diff and --base, on the two versions of versions.c."""
import csv
import json
import re
from xml.etree import ElementTree

import pytest

from go_pprof import pprof

MS = 1_000_000
BASE = ("-i", "after", "--base", "before")


@pytest.fixture(scope="module")
def traces(module_dprof, programs):
    old = programs.build("versions.c", name="old")
    module_dprof.record("-o", "before", old)
    module_dprof.record("-o", "again", old)
    module_dprof.record("-o", "after", "-e", "page-faults",
                        programs.build("versions.c", "-DSECOND", name="new"))
    return module_dprof


def diff(dprof, *arguments):
    result = json.loads(dprof.run("diff", "--format", "json", *arguments).out)
    return result, {row["name"]: row for row in result["rows"]}


def flagged(rows, cost):
    return {name for name, row in rows.items() if row[f"{cost}_significant"]}


def test_functions_match_across_a_rebuild_under_another_name(traces):
    _, rows = diff(traces, "before", "after")
    for name, presence, before, after in [("steady", "both", 150, 150), ("grows", "both", 200, 400),
                                          ("vanishes", "gone", 100, 0), ("appears", "new", 0, 100)]:
        assert rows[name]["presence"] == presence
        assert rows[name]["total_before"] == pytest.approx(before * MS, rel=0.3)
        assert rows[name]["total_after"] == pytest.approx(after * MS, rel=0.3)
    assert flagged(rows, "self") == {"grows", "vanishes", "appears"}
    assert next(iter(rows)) == "grows"


def test_each_side_has_the_figures_of_its_own_report(traces):
    result, _ = diff(traces, "before", "after")
    # The loader has a _start too.
    rows = {row["name"]: row for row in result["rows"] if row["module"] == "new"}
    for side in "before", "after":
        for row in traces.report("-i", side)["rows"]:
            if row["module"] in ("old", "new"):
                assert rows[row["name"]][f"self_{side}"] == row["self"]
                assert rows[row["name"]][f"total_{side}"] == row["total"]


def test_two_recordings_of_one_program_flag_nothing(traces):
    result, rows = diff(traces, "before", "again")
    assert not result["significant"]
    assert flagged(rows, "self") == flagged(rows, "total") == set()


def test_sorting_by_total(traces):
    result, rows = diff(traces, "--sort", "total", "before", "after")
    changes = [abs(row["total_change"]) for row in result["rows"]]
    assert changes == sorted(changes, reverse=True)
    assert "outer" in flagged(rows, "total") - flagged(rows, "self")


def test_normalizing_compares_shares(traces):
    result, rows = diff(traces, "--normalize", "before", "after")
    assert result["normalized"] and result["before"] == result["after"]
    assert rows["steady"]["total_before"] == pytest.approx(result["after"] / 3, rel=0.3)


@pytest.mark.parametrize("task", ["thread", "process"])
def test_tasks_follow_a_renamed_program(traces, task):
    _, rows = diff(traces, "--by", task, "before", "after")
    assert {name: row["presence"] for name, row in rows.items()} == {"new": "both"}


@pytest.mark.parametrize("line, status", [
    ("10 before after", 3),
    ("100 before after", 0),
    ("0 after before", 0),
    ("0 before before", 0),
    ("50 --focus grows before after", 3),
    ("30 --focus steady before after", 0),
    ("1000 --focus appears before after", 3),
    ("10 --normalize --focus grows before after", 3),
])
def test_fail_above(traces, line, status):
    result = traces.run("diff", "--fail-above", *line.split(), status=status)
    assert "Before" in result.out
    assert ("above the limit" in result.err) == bool(status)


def test_the_table_and_csv(traces):
    table = traces.run("diff", "before", "after").out
    assert re.search(r"-[\d.]+ ms \* +gone .* vanishes\n", table)
    assert "*" not in re.search(".* steady\n", table)[0]
    assert traces.run("report", *BASE).out == table
    shown = traces.on_terminal("diff", "before", "after", env={"NO_COLOR": "1"}).out
    assert max(map(len, shown.splitlines())) <= 80
    rows = csv.DictReader(traces.run("diff", "--format", "csv", "before", "after").out.splitlines())
    assert {row["name"]: int(row["self_change"]) for row in rows}["vanishes"] < 0


@pytest.mark.parametrize("line, message", [
    ("diff --metric page-faults before after", "they share cpu, samples"),
    ("diff absent after", "absent"),
])
def test_what_cannot_be_compared(traces, line, message):
    assert message in traces.error(*line.split())


def test_graph_keeps_vanished_calls(traces):
    tree = traces.run("graph", *BASE).out
    assert re.search(r"\n +0 +-[\d.]+ ms \* .* vanishes\n", tree)
    assert re.search(r" \+[\d.]+ ms \* .* outer\n", tree)


def test_folded_lines_have_both_values(traces):
    result = traces.run("export", "--format", "folded", *BASE)
    lines = [line.rsplit(" ", 2) for line in result.out.splitlines()]
    for column, side in (1, "before"), (2, "after"):
        assert {tuple(line[0].split(";")): int(line[column]) for line in lines
                if int(line[column])} == traces.folded("-i", side)
    assert "noise" not in result.err


def test_flame_is_red_for_more_and_blue_for_less(traces):
    def redness(after, before):
        picture = traces.run("flame", "-o", "-", "-i", after, "--base", before).out
        assert "are not drawn" in picture
        svg = ElementTree.fromstring(picture)
        data = json.loads(svg.find("*[@id='data']").text)
        colors = [bytes.fromhex(rect.get("fill")[1:]) for rect in svg.find("*[@id='boxes']")]
        return {data["texts"][box[1]]: red - blue
                for box, (red, _, blue) in zip(data["boxes"], colors)}

    grown = redness("after", "before")
    assert grown["appears"] > grown["grows"] > 50 > 20 > abs(grown["steady"])
    assert redness("before", "after")["grows"] < -50


def test_pprof_shows_the_same_changes(traces):
    traces.run("export-pprof", *BASE)
    top = pprof(traces, "-top", "-nodefraction=0", "-unit=ns").out
    result, rows = diff(traces, "before", "after")
    assert f"of {result['before']}ns total" in top
    for name in "grows", "vanishes", "appears":
        self, _, _, total, *_ = re.search(f".* {name}\n", top)[0].replace("ns", "").split()
        assert (int(self), int(total)) == (rows[name]["self_change"], rows[name]["total_change"])


def test_a_comparison_that_cannot_be_meant_is_a_usage_error(dprof):
    assert "only one trace" in dprof.error("diff", "-", "-", status=2)
    assert "--base" in dprof.error("report", "--normalize", status=2)


def test_a_function_whose_parameters_changed_is_still_itself(dprof, programs):
    for trace, parameter in (("before", "long"), ("after", "int")):
        dprof.record("-o", trace, programs.build("parameters.cpp", f"-DPARAMETER={parameter}"))
    rows = dprof.report("-i", "after", "--base", "before")["rows"]
    assert [row["presence"] for row in rows if row["name"] == "work"] == ["both"]
