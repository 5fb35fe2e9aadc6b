"""report, graph, info, export and the selection, on tests/programs/shares.c."""
import csv
import io
import os
import re
import signal

import pytest

MARGIN = 7  # percentage points
COLOR = re.compile(r"\x1b\[\d+m")
TEXT_VIEWS = ["report", "graph", "info", "export --format=folded"]


@pytest.fixture(scope="module")
def shares(module_dprof, programs):
    module_dprof.record("-e", "page-faults", "--", programs.build("shares.c"))
    return module_dprof


def about(percent):
    return pytest.approx(percent, abs=MARGIN)


def rows_by_name(dprof, *options):
    return {row["name"]: row for row in dprof.report(*options)["rows"]}


def graph_names(text):
    """The functions in a graph's rows, without costs and branches."""
    return re.findall(r"^ *[\d.]+% .*?(\w+)(?: \(inlined\))?$", text, re.MULTILINE)


@pytest.mark.parametrize("pattern, percent", [
    ("_start;**;main;early", 30),
    ("_start;**;main;descend;descend;descend;descend;bottom", 10),
    ("_start;**;main;late;mix_[i]", 20),
    ("**;worker_main;crunch", 25),
    ("_start;**;main;child_main;crunch", 15),
])
def test_folded_stacks_have_the_shares_of_the_program(shares, pattern, percent):
    shares.folded().assert_share(pattern, percent - MARGIN, percent + MARGIN)


@pytest.mark.parametrize("selection", [
    "", "--metric=samples", "--metric=page-faults", "--focus=crunch --hide=_main", "--no-inline"])
def test_report_agrees_with_folded(shares, selection):
    stacks = shares.folded(*selection.split())
    report = shares.report(*selection.split())
    assert report["total"] == stacks.total() > 0
    rows = {row["name"]: row for row in report["rows"]}
    assert set(rows) == stacks.names()
    for name in set(rows) & {"main", "descend", "crunch", "late", "mix", "touch_pages"}:
        assert rows[name]["self"] == stacks.value(f"**;{name}")
        assert rows[name]["total"] == stacks.value(f"**;{name};**")


@pytest.mark.parametrize("cost", ["self", "total"])
def test_report_sorts_and_limits(shares, cost):
    rows = shares.report("--sort", cost)["rows"]
    assert [row[cost] for row in rows] == sorted((row[cost] for row in rows), reverse=True)
    assert shares.report("--sort", cost, "-n", 3)["rows"] == rows[:3]


@pytest.mark.parametrize("group", ["function", "line", "file", "module", "thread", "process"])
def test_each_grouping_adds_up_in_every_format(shares, group):
    report = shares.report("--by", group)
    assert sum(row["self"] for row in report["rows"]) == shares.folded().total()
    table = csv.DictReader(io.StringIO(shares.run("report", "--format=csv", "--by", group).out))
    assert [(row["name"], int(row["self"]), int(row["total"])) for row in table] == [
        (row["name"], row["self"], row["total"]) for row in report["rows"]]
    text = shares.run("report", "--by", group).out
    assert len(re.findall(r"^ *[\d.]+% ", text, re.MULTILINE)) == len(report["rows"])


def test_report_by_line(shares, programs):
    lines = {row["line"]: row["self_percent"] for row in shares.report("--by=line")["rows"]
             if row["name"] == "early"}
    assert lines[programs.line_of("shares.c", "the longer line")] == about(20)
    assert lines[programs.line_of("shares.c", "the shorter line")] == about(10)


def test_report_by_file_and_module(shares, programs):
    source = str(programs.sources / "shares.c")
    assert rows_by_name(shares, "--by=file")[source]["self_percent"] > 90
    modules = rows_by_name(shares, "--by=module")
    assert modules["shares"]["self_percent"] > 90
    assert modules["libc.so.6"]["total_percent"] > 90


def test_report_by_thread_and_process(shares):
    threads = rows_by_name(shares, "--by=thread")
    assert {name: row["self_percent"] for name, row in threads.items()} == {
        "shares": about(60), "worker": about(25), "child": about(15)}
    assert threads["worker"]["pid"] == threads["shares"]["tid"] != threads["child"]["pid"]
    assert set(rows_by_name(shares, "--by=process")) == {"shares", "child"}


def test_overloads_have_rows_of_their_own(dprof, programs):
    dprof.record("--", programs.build("overloads.cpp"))
    found = {row["signature"]: row["self_percent"] for row in dprof.report()["rows"]}
    assert found["shapes::scale(int)"] == about(40)
    assert found["shapes::scale(double)"] == about(20)
    dprof.folded().assert_share("**;main;shapes::scale", 60 - MARGIN, 60 + MARGIN)
    assert "'shapes::scale(double)'" in dprof.error("graph", "scale")
    assert "Callers" in dprof.run("graph", "shapes::scale(double)").out


def test_each_metric_has_its_own_profile(shares):
    shares.folded("--metric=page-faults").assert_share("**;main;touch_pages", 70)
    assert "cpu, page-faults, samples" in shares.error("report", "--metric=cycles")


def test_focus_and_ignore_split_the_profile(shares):
    whole = shares.folded()
    assert shares.folded("--focus=^crunch$") == whole.matching("**;crunch;**")
    assert shares.folded("--focus=^crunch$") + shares.folded("--ignore=^crunch$") == whole
    assert shares.folded("--focus=crunch", "--focus=worker") == whole.matching(
        "**;worker_main;crunch;**")


@pytest.mark.parametrize("option, before, after", [
    ("--hide=^(descend|bottom)$", "**;bottom", "**;main"),
    ("--no-inline", "**;mix", "**;main;late"),
    ("--fold-recursion", "**;bottom", "**;main;descend;bottom"),
    ("--by=thread", "**;worker_main;crunch", "worker [*];**;crunch"),
    ("--by=process", "**;child_main;crunch", "child [*];**;crunch"),
])
def test_reshaping_moves_cost_and_loses_none(shares, option, before, after):
    whole, reshaped = shares.folded(), shares.folded(option)
    assert reshaped.total() == whole.total()
    assert reshaped.value(after) >= whole.value(before) > whole.value(after)


def test_threads_and_processes_are_selected_by_id_or_name(shares):
    threads = rows_by_name(shares, "--by=thread")
    main, worker, child = threads["shares"], threads["worker"], threads["child"]
    for options, expected in [
        (f"--tid={worker['tid']}", [worker]),
        (f"--tid={worker['tid']},{child['tid']}", [worker, child]),
        (f"--pid={main['pid']}", [main, worker]),
        (f"--pid={child['pid']} --tid={worker['tid']}", []),
        ("--comm=worker,child", [worker, child]),
        ("--comm=shares", [main, worker]),
    ]:
        assert shares.report(*options.split())["total"] == sum(row["self"] for row in expected)


def test_time_splits_the_profile_in_order(shares):
    whole, duration = shares.folded(), shares.info()["duration_ns"]
    totals = []
    for cut in range(duration // 8, duration, duration // 8):
        head, tail = shares.folded(f"--time=-{cut}ns"), shares.folded(f"--time={cut}ns-")
        assert head + tail == whole
        assert not ("late" in head.names() and "early" in tail.names())
        totals.append(head.total())
    assert totals == sorted(totals) and totals[0] < totals[-1]


@pytest.mark.parametrize("view", TEXT_VIEWS)
@pytest.mark.parametrize("selection", ["--focus=absent", "--time=-1ns"])
def test_an_empty_selection_says_so(shares, view, selection):
    result = shares.run(*view.split(), selection)
    assert "no sample matches the selection" in result.out + result.err


def test_graph_goes_from_the_root_down(shares):
    names = graph_names(shares.run("graph", "--focus=bottom", "--min-percent=50").out)
    assert names[0] == "_start"
    assert names[-6:] == ["main", "descend", "descend", "descend", "descend", "bottom"]


def test_graph_inverted_goes_from_the_cost_up(shares):
    text = shares.run("graph", "--inverted", "--depth=2", "--focus=crunch", "--min-percent=10").out
    assert graph_names(text) == ["crunch", "worker_main", "child_main"]


def test_graph_of_a_function_counts_recursion_once(shares):
    callers, callees = shares.run("graph", "descend", "--depth=2").out.split("Callees")
    assert graph_names(callers) == ["descend", "main"]
    assert graph_names(callees) == ["descend", "descend"]
    percent = float(re.search(r"^ *([\d.]+)%", callers, re.MULTILINE)[1])
    assert percent == pytest.approx(rows_by_name(shares)["descend"]["total_percent"], abs=0.06)


def test_graph_of_a_function_measures_calls_against_that_function(shares):
    assert rows_by_name(shares)["descend"]["total_percent"] < 90
    callers, callees = shares.run("graph", "descend", "--min-percent=90").out.split("Callees")
    assert graph_names(callers)[:2] == ["descend", "main"]
    assert "bottom" in graph_names(callees)


def test_graph_suggests_a_name(shares):
    assert "did you mean 'crunch'?" in shares.error("graph", "crunsh")


def test_info_describes_the_recording(shares, programs):
    info = shares.info()
    assert info["command"] == str(programs.build("shares.c"))
    assert (info["complete"], info["exit_status"]) == (True, 0)
    assert (info["processes"], info["threads"]) == (2, 3)
    assert info["file_bytes"] == (shares.folder / "dprof.data").stat().st_size
    assert all(type(info[key]) is int for key in ("samples", "lost", "truncated"))
    for metric in info["metrics"]:
        assert metric["total"] == shares.report("--metric", metric["name"])["total"]
    assert info["modules"][0]["build_id"] in shares.run("info").out
    (row,) = csv.DictReader(io.StringIO(shares.run("info", "--format=csv").out))
    assert int(row["samples"]) == info["samples"]


@pytest.mark.parametrize("columns", [64, 80, 120])
@pytest.mark.parametrize("view", ["report", "report --by=line", "report --by=file", "graph"])
def test_views_fit_the_terminal(shares, view, columns):
    shown = COLOR.sub("", shares.on_terminal(*view.split(), columns=columns, rows=24).out)
    assert [line for line in shown.splitlines() if len(line) > columns] == []
    assert view == "graph" or len(shown.splitlines()) < 24


@pytest.mark.parametrize("view", ["report", "graph", "info"])
def test_color_is_for_terminals_that_want_it(shares, view):
    assert COLOR.search(shares.on_terminal(view).out)
    assert "\x1b" not in shares.on_terminal(view, env={"NO_COLOR": "1"}).out
    assert "\x1b" not in shares.on_terminal(view, env={"TERM": "dumb"}).out
    assert "\x1b" not in shares.run(view).out


def test_a_plain_locale_gets_ascii(shares):
    assert shares.on_terminal("graph", columns=64, env={"LANG": "C"}).stdout.isascii()


@pytest.mark.parametrize("view", [*TEXT_VIEWS, "export-pprof -o -"])
@pytest.mark.parametrize("sigpipe_is_default", [True, False])
def test_a_closed_pipe_ends_quietly(shares, view, sigpipe_is_default):
    reader, writer = os.pipe()
    os.close(reader)
    # Python ignores SIGPIPE, and so does a child whose signals are not restored.
    with open(writer, "wb") as pipe:
        result = shares.run(*view.split(), stdout=pipe, restore_signals=sigpipe_is_default,
                            status=-signal.SIGPIPE if sigpipe_is_default else 0)
    assert "dprof: " not in result.err


@pytest.mark.parametrize("view", [*TEXT_VIEWS, "export-pprof -o -"])
def test_a_full_disk_is_an_error(shares, view):
    with open("/dev/full", "wb") as full:
        assert "No space left" in shares.run(*view.split(), stdout=full, status=1).err


def test_files_and_standard_streams_are_interchangeable(shares):
    expected = shares.run("export", "--format=folded").stdout
    trace = (shares.folder / "dprof.data").read_bytes()
    assert not shares.run("export", "--format=folded", "-i-", "-ostacks.txt", input=trace).stdout
    assert (shares.folder / "stacks.txt").read_bytes() == expected


@pytest.mark.parametrize("command", ["export --format=folded", "export-pprof"])
def test_output_goes_nowhere_harmful(shares, command):
    before = (shares.folder / "dprof.data").read_bytes()
    assert "is a trace" in shares.error(*command.split(), "-o", "dprof.data")
    assert (shares.folder / "dprof.data").read_bytes() == before
    assert "cannot write to absent/out" in shares.error(*command.split(), "-o", "absent/out")
