"""The page's views, used with real clicks and keys. Its numbers are checked against exports."""
import collections
import json
import re
import urllib.parse

import pytest

from serving import Served
from test_heap_views import STORY, keep, write
from test_page_data import exported

MS = 1_000_000
ROW = 19  # of the flame graph, in pixels
FLAME = ".flame canvas"
TEMPLATE = "ns::Map<ns::Key<char, long long>, ns::Allocator<ns::Pair<char, long long>>>::insert"
# 200 ms in all, of which main has 160. Its callees are in name order: parse 60, render 100.
TRACE = f"""\
0 7 7 app 10 main;parse
0 7 7 app 30 main;parse;lex
1 7 7 app 20 main;parse;parse;lex
1 7 7 app 60 main;render;draw
2 7 7 app 40 main;render;lex
2 7 8 worker 25 work;draw
3 7 8 worker 15 work;{TEMPLATE}
"""

# Every stack of the tree that the flame graph and the call tree draw, with its own cost.
STACKS = """
const state = currentState();
return loadProfile().then((profile) => makeSceneBuilder(profile)(state)).then(({ slice }) => {
    const tree = callTreeOf(slice, state.inverted);
    const branches = [tree.root];
    return JSON.stringify([...function* () {
        for (const branch of branches) {
            const children = childrenOf(tree, branch);
            branches.push(...children);
            const own = children.reduce((rest, child) => rest - child.total, branch.total);
            const path = pathTo(branch).map((func) => slice.functions[func].label);
            if (own) yield [state.inverted ? path.reverse() : path, own];
        }
    }()]);
});
"""


def show(dprof, browser, trace, *options, fragment=""):
    write(dprof, trace.splitlines())
    dprof.run("flame", "-o", "page.html", *options)
    return visit(browser, dprof.folder / "page.html", fragment)


def visit(browser, address, fragment=""):
    browser.open(address, fragment).find(".summary-text")
    return browser


@pytest.fixture(scope="module")
def file(module_dprof):
    write(module_dprof, TRACE.splitlines())
    module_dprof.run("flame", "-o", "page.html")
    return module_dprof.folder / "page.html"


@pytest.fixture
def page(browser, file):
    return visit(browser, file)


def stacks(page):
    return {tuple(path): value for path, value in json.loads(page.run(STACKS))}


def rows(page, within=""):
    """Each row in sight: its function's whole name, and then its values."""
    return [tuple(row) for row in page.run(
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        ".map(row => [row.querySelector('.name').title,"
        " ...[...row.querySelectorAll('.value')].map(e => e.textContent)])",
        f"{within} .list .row")]


def names(page, within=""):
    return [row[0] for row in rows(page, within)]


def frame(row, share):
    return share, row * ROW + ROW // 2


def tooltip(page, row, share):
    page.hover(FLAME, frame(row, share))
    return page.texts(".tooltip-name, .tooltip-figures span")


def color(page, row, share):
    return page.run("const [canvas, y, share] = arguments; const scale = devicePixelRatio;"
                    "return [...canvas.getContext('2d').getImageData("
                    "canvas.width * share, y * scale, 1, 1).data]",
                    page.find(FLAME), row * ROW + 1, share)[:3]


def milliseconds(ns):
    return f"{ns / MS:.{0 if ns >= 100 * MS else 1}f} ms" if ns else "0"


@pytest.mark.parametrize("rules", [
    "", "focus=lex", "focus=lex&focus=parse", "ignore=^parse$&ignore=work", "hide=parse|render",
    "hide=.", "hide=main|work|render", "focus=parse&hide=parse", "focus=^ns::Map::insert$",
    "focus=^[[:alpha:]]{3}$", r"ignore=\<dr", f"focus={TEMPLATE}", r"focus=[\w]ork", "focus=none",
    "focus=ns::Map<…>::insert", "ignore=…::Map<…>::insert(…)",
])
def test_rules_mean_what_they_do_on_the_command_line(module_dprof, browser, file, rules):
    pairs = [rule.split("=") for rule in rules.split("&") if rule]
    expected = exported(module_dprof, *(f"--{kind}={pattern}" for kind, pattern in pairs))
    page = visit(browser, file, urllib.parse.urlencode([("view", "table"), *map(tuple, pairs)]))
    assert stacks(page) == expected
    own, total = collections.Counter(), collections.Counter()
    for stack, value in expected.items():
        own[stack[-1]] += value
        total.update(dict.fromkeys(stack, value))
    assert sorted(rows(page)) == sorted(
        (name, milliseconds(own[name]), milliseconds(total[name])) for name in total)
    page.press("v")
    assert stacks(page) == expected


def test_halves_are_rounded_as_in_a_report(dprof, browser):
    sizes = {"a": 1152, "b": 3456, "c": 13824}  # 1.125 KiB is 6.25%, and 3.375 KiB is 18.75%
    lines = ["heap 1", *(keep(100, name, 1, size) for name, size in sizes.items())]
    page = show(dprof, browser, "\n".join(lines), "--metric=alloc-bytes", fragment="view=table")
    report = dprof.run("report", "--metric=alloc-bytes").out
    assert list(zip(page.texts(".cell-self .share"), page.texts(".cell-self .value"))) == [
        re.search(rf"(\S+%) +(\S+ KiB).* {name}$", report, re.M).groups() for name in "cba"]


def test_a_frame_is_as_wide_as_its_cost(page):
    assert tooltip(page, 1, 0.79) == ["main", "Total", "160 ms", "80.0%", "Self", "0", "0.0%"]
    assert tooltip(page, 1, 0.81)[0] == "work"
    assert tooltip(page, 2, 0.29) == [
        "parse", "Total", "60.0 ms", "30.0%", "Self", "10.0 ms", "5.0%"]
    assert tooltip(page, 2, 0.31)[0] == "render"
    assert tooltip(page, 2, 0.99)[0] == TEMPLATE
    assert tooltip(page, 3, 0.29) == []
    page.click("button", text="Inverted")
    assert tooltip(page, 1, 0.5) == ["lex", "Total", "90.0 ms", "45.0%"]
    assert tooltip(page, 2, 0.5) == ["parse", "Total", "50.0 ms", "25.0%"]


def test_a_zoom_can_be_shared_and_undone(page):
    page.click(FLAME, frame(2, 0.1))
    assert tooltip(page, 2, 0.99)[0] == "parse"
    assert tooltip(page, 3, 0.49)[0] == "lex" and tooltip(page, 3, 0.51)[0] == "parse"
    shared = page.url
    page.back()
    assert tooltip(page, 2, 0.5)[0] == "render"
    visit(page, shared)
    assert page.text(".flame-remark") == "60.0 ms, 30.0% of all"
    page.click("button", text="Reset zoom")
    assert tooltip(page, 2, 0.5)[0] == "render"


def test_a_page_that_starts_inverted_can_be_shared_top_down(dprof, browser):
    page = show(dprof, browser, TRACE, "--inverted")
    assert tooltip(page, 1, 0.5)[0] == "lex"
    page.press("v")
    assert tooltip(visit(page, page.url), 1, 0.5)[0] == "main"


def test_a_search_counts_each_stack_once(page):
    plain = color(page, 2, 0.1), color(page, 2, 0.5)
    page.press("/")
    page.type("PARSE")
    assert page.text(".matched") == "no match"
    page.press("escape", "/")
    page.type("parse|^work")
    assert page.text(".matched") == "50.0% matched"
    assert color(page, 2, 0.1) == plain[0] and color(page, 2, 0.5) != plain[1]
    page.press("enter", "2")
    assert names(page) == ["parse", "work"]
    page.press("escape")
    assert len(rows(page)) == 7


def test_keys_walk_zoom_and_filter(module_dprof, page):
    page.press("down", "down", "left")
    assert page.text(".details .name") == "parse"
    page.press("enter")
    assert page.text(".flame-remark") == "60.0 ms, 30.0% of all"
    page.press("backspace")
    assert page.text(".flame-remark") == "160 ms, 80.0% of all"
    page.press("down", "h")
    assert stacks(page) == exported(module_dprof, "--hide", "render")
    page.press("x", "m")
    assert stacks(page) == exported(module_dprof, "--metric", "samples")
    page.press("?")
    assert "Zoom to the frame" in page.text("dialog")
    page.press("escape")
    assert not page.find_all("dialog")


def test_the_menu_and_the_pickers_select(module_dprof, page):
    page.click(FLAME, frame(2, 0.99), button="right")
    page.click(".menu button", text="Focus")
    assert stacks(page) == {("work", TEMPLATE): 15 * MS}
    assert page.text(".summary-text") == "cpu: 15.0 ms, 7.5% of 200 ms"
    page.click(".chip button")
    page.click(".header button", text="Threads")
    page.click(".thread-list label", text="worker")
    page.press("escape")
    assert stacks(page) == exported(module_dprof, "--tid", "8")
    page.click(".header button", text="Filter")
    page.type("(lex\n")
    assert "not a regular expression" in page.text("dialog")
    page.type(")\n")
    assert "No sample matches" in page.text(".stage > .message")
    page.click("button", text="Clear it")
    assert stacks(page) == exported(module_dprof)


def test_the_table_sorts_and_leads_to_callers(page):
    page.click(".tab", text="Table")
    assert names(page)[:4] == ["lex", "draw", TEMPLATE, "parse"]
    page.click(".sort", text="Total")
    assert names(page)[:3] == ["main", "render", "lex"]
    page.click(".sort", text="Total")
    assert names(page)[0] == TEMPLATE
    page.click(".table .row", text="parse", count=2)
    callers, callees = ".callers-sides > :first-child", ".callers-sides > :last-child"
    assert rows(page, ".callers") == [("main", "60.0 ms"), ("parse", "20.0 ms"),
                                      ("lex", "50.0 ms"), ("parse", "20.0 ms")]
    page.click(f"{callees} .link", text="lex")
    assert page.texts(f"{callers} .value") == ["50.0 ms", "40.0 ms"]
    page.back()
    assert page.text(".callers-heading .name") == "parse"


def test_the_tree_opens_along_the_costliest_path(page):
    page.press("3")
    assert rows(page) == [("main", "160 ms", "0"), ("render", "100 ms", "0"),
                          ("draw", "60.0 ms", "60.0 ms"), ("lex", "40.0 ms", "40.0 ms"),
                          ("parse", "60.0 ms", "10.0 ms"), ("work", "40.0 ms", "0")]
    page.press("down", "down", "left", "down", "right")
    assert names(page) == ["main", "render", "parse", "lex", "parse", "work"]
    page.press("m")
    assert rows(page)[3] == ("lex", "30", "30")
    page.click(".twisty")
    assert names(page) == ["main", "work"]


def test_a_range_of_time_applies_to_every_metric_or_says_that_it_does_not(dprof, browser):
    write(dprof, STORY)
    with Served(dprof) as server:
        facts = server.profile()
        step = facts["step"]
        first, last = (round(facts["to"] * share / step) * step for share in (0.1, 0.45))
        for metric in "alloc-bytes", "live-bytes", "peak-bytes":
            page = visit(browser, server.url, f"metric={metric}&time={first}-{last}")
            assert stacks(page) == exported(dprof, "--metric", metric, f"--time={first}ns-{last}ns")
        browser.reset()
    dprof.run("flame", "-o", "page.html")
    page = visit(browser, dprof.folder / "page.html", f"metric=peak-bytes&time={first}-{last}")
    assert re.match("Not applied: .*'peak-bytes' covers the whole", page.text(".chip-warning"))
    assert page.find_all(".chip.is-unapplied") and "%" not in page.text(".summary-text")
    page = visit(browser, dprof.folder / "page.html", f"metric=alloc-bytes&time={first}-{last}")
    assert page.find_all(".chip") and not page.find_all(".is-unapplied, .chip-warning")


def test_a_function_is_the_same_in_a_range_that_lacks_its_namesake(dprof, programs, browser):
    dprof.record("--heap=1", programs.build("late_overload.cpp"))
    with Served(dprof) as server:
        end = server.profile()["heap"]["peakTime"] - 25 * MS
        page = visit(browser, server.url, urllib.parse.urlencode(
            {"metric": "peak-bytes", "time": f"0-{end}", "focus": r"^grab\(int\)$"}))
        assert [(path[-1], size) for path, size in stacks(page).items()] == [("grab(int)", 1000000)]
        browser.reset()


def test_a_base_colours_what_changed(dprof, browser):
    write(dprof, ["0 7 7 app 900 main;a", "0 7 7 app 300 main;b", "0 7 7 app 300 main;c",
                  "0 7 7 app 500 main;gone"])
    (dprof.folder / "dprof.data").rename(dprof.folder / "before.data")
    page = show(dprof, browser, "0 9 9 app 300 main;a\n0 9 9 app 300 main;b\n0 9 9 app 1200 main;c",
                "--base", "before.data")
    shrunk, same, grown = (color(page, 2, share) for share in (0.1, 0.25, 0.9))
    assert shrunk[2] - shrunk[0] > 60 and abs(same[2] - same[0]) < 10 and grown[0] - grown[2] > 60
    assert tooltip(page, 2, 0.9)[-6:] == ["Before", "300 ms", "", "Change", "+900 ms", "+300%"]
    page.press("2")
    assert [(row[0], row[2]) for row in rows(page)[:3]] == [
        ("c", "+900 ms"), ("a", "-600 ms"), ("gone", "-500 ms")]
    assert page.text(".header-base") == "compared with before.data"
    page.press("n")
    assert dict(zip(page.texts("dialog dt"), page.texts("dialog dd")))["Base"] == "before.data"


def test_with_a_base_the_lanes_mark_every_thread_that_counts(dprof, browser):
    trace = "0 7 7 app 30 main\n0 7 8 worker 20 work\n0 7 9 worker 10 work"
    write(dprof, trace.splitlines(), "before.data")
    page = show(dprof, browser, trace, "--base", "before.data")
    page.click(".timeline-labels .lane-label", text="9")
    assert stacks(page) == {("work",): 30 * MS}
    assert page.texts(".timeline-labels .chosen .lane-id") == ["8", "9"]
    page.press("T")
    page.click(".thread-list label", text="worker")
    assert not page.find_all(".timeline-labels .chosen")


def test_names_stay_text(dprof, browser):
    hostile = ["__proto__", "constructor", "</script><img src=x>", "a&b=%#+", "(*[\\"]
    page = show(dprof, browser, "".join(
        f"0 7 7 <b>app {10 + i} main;{name}\n" for i, name in enumerate(hostile)))
    for index, name in enumerate(reversed(hostile)):
        page.press("2", "home", *["down"] * index, "f", "1")
        assert tooltip(page, 2, 0.5)[0] == name
        assert page.text(".chip .clipped") == name
        page.press("3", "4", "x")
    page.press("T")
    assert "<b>app" in page.text("dialog")
    assert not page.run("return document.querySelector('img')")


def test_depth_is_no_limit(dprof, browser):
    depth = 20_000
    (dprof.folder / "deep.folded").write_text("main;" + "again;" * depth + "leaf 7\n")
    dprof.run("flame", "-i", "deep.folded", "-o", "page.html")
    page = visit(browser, dprof.folder / "page.html")
    page.wheel(".flame-scroller", 1000)
    page.wait(lambda: page.run("return document.querySelector('.flame-scroller').scrollTop"))
    page.click(".flame-scroller")
    assert page.text(".details .name") == "again"
    page.press("v", "3", "down", "e", "end")
    assert 0 < len(rows(page)) < 50
    page.press("h", "2")
    assert rows(page) == [("leaf", "7", "7"), ("main", "0", "7")]


def test_a_name_is_shortened_from_its_least_telling_parts(page):
    assert page.run("return arguments[0].map(formsOf)", [
        "a::B<c::D<int>>::f<char>(int, e::F)", "a::operator<<", "(anonymous namespace)::f"]) == [
        ["a::B<c::D<int>>::f<char>(int, e::F)", "a::B<…>::f<…>(int, e::F)", "a::B<…>::f<…>(…)",
         "B<…>::f<…>(…)", "f<…>(…)", "f"],
        ["a::operator<<", "operator<<"], ["(anonymous namespace)::f", "f"]]


def test_it_follows_the_screen_and_the_theme(page):
    def brightness():
        shade = page.run("return getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", shade)[0])

    assert brightness() > 200
    page.prefer("dark")
    page.wait(lambda: brightness() < 50)
    page.press("d")
    assert brightness() > 200
    page.resize(900, 600, scale=2)
    canvas = page.find(FLAME)
    page.wait(lambda: 1700 < page.run("return arguments[0].width", canvas) < 1800)
    assert page.run("return arguments[0].width / arguments[0].clientWidth", canvas) == 2
    assert page.run("return document.documentElement.scrollWidth") == 900


def test_a_fragment_that_fits_nothing_shows_the_profile(browser, file):
    page = visit(browser, file, "view=x&metric=__proto__&zoom=99999.1&function=99999&sort=x&time=9")
    assert tooltip(page, 1, 0.5)[0] == "main"


def test_the_gravest_note_comes_first(page):
    ranked = ["31.4% is in unnamed functions of cc1plus",
              "88.4 ms of system time (9% of the CPU time) could not be sampled",
              "a change is marked (*) if it exceeds 50%", "0.1% of stacks (1) are truncated"]
    assert page.run("return rankedNotes(arguments[0])", ranked[::-1]) == ranked
