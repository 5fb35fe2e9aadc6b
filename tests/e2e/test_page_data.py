"""The file of `flame -o FILE.html`, and its data as the page's own decoder reads it."""
import base64
import hashlib
import json
import re
import zlib

import pytest

from stacks import MARK, Stacks
from test_heap_views import ENDS, ESTIMATED, STORY, change, write

MS = 1_000_000

STACKS = """
const [name, column, steps] = arguments;
return loadProfile().then((profile) => {
    const { tree, rows, functions } = profile;
    const metric = profile.metrics.find((each) => each.name === name);
    const values = steps ? valuesInSteps(metric, ...steps) : metric[column];
    const path = (node) =>
        node ? [...path(tree.parent[node]), functions[tree.func[node]].label] : [];
    // As text, because the driver would turn large integers into floats.
    return JSON.stringify(Array.from(values, (value, row) =>
        [profile.threads[rows.thread[row]].tid, path(rows.node[row]), value]));
});
"""
FACTS = """
return loadProfile().then(({ tree, rows, metrics, ...facts }) => JSON.stringify({
    ...facts,
    metrics: metrics.map(({ values, base, timeline, ...metric }) => metric),
    tree: Array.from(tree.func, (func, node) =>
        [tree.depth[node], facts.functions[func]?.label, tree.end[node], tree.inlined[node]]),
}));
"""


class Page:
    def __init__(self, dprof, browser, *options):
        dprof.run("flame", "-o", "page.html", *options)
        self.browser = browser.open(dprof.folder / "page.html")
        self.facts = json.loads(browser.run(FACTS))
        self.metrics = {metric["name"]: metric for metric in self.facts["metrics"]}

    def stacks(self, metric, column="values", steps=None, tid=None):
        stacks = Stacks()
        for thread, path, value in json.loads(self.browser.run(STACKS, metric, column, steps)):
            if tid in (None, thread):
                stacks[tuple(path)] += value
        return without_zeros(stacks)


def without_zeros(stacks):
    return {stack: value for stack, value in stacks.items() if value}


def exported(dprof, *options):
    stacks = Stacks()
    for stack, value in dprof.folded(*options).items():
        stacks[tuple(re.sub(MARK + "$", "", frame) for frame in stack)] += value
    return without_zeros(stacks)


def embedded(html):
    blocks = re.findall(r'data-request="(.*?)">(.*?)</script>', html)
    return {request: zlib.decompress(base64.b64decode(text)) for request, text in blocks}


def assert_ranges_agree(dprof, page, *ranges):
    step, start = page.facts["step"], page.facts["from"]
    for first, end in ranges:
        time = f"{(start + first * step) / MS}ms-{(start + end * step) / MS}ms"
        for name, metric in page.metrics.items():
            if metric["hasTimeline"]:
                assert page.stacks(name, steps=(first, end)) == exported(
                    dprof, "--metric", name, "--time", time), (name, time)


def test_the_tree_and_its_values(dprof, browser):
    write(dprof, ["0 10 10 main 3 main;b;c", "0 10 11 helper 5 main;b;c", "1 10 10 main 7 main;a",
                  "2 10 11 helper 200 main;b", "2 10 11 helper 1 other"])
    page = Page(dprof, browser)
    assert [node[:3] for node in page.facts["tree"]] == [
        [0, None, 6], [1, "main", 5], [2, "a", 3], [2, "b", 5], [3, "c", 5], [1, "other", 6]]
    assert page.stacks("samples", tid=10) == {("main", "b", "c"): 3, ("main", "a"): 7}
    assert page.stacks("cpu", tid=11) == {
        ("main", "b", "c"): 5 * MS, ("main", "b"): 200 * MS, ("other",): MS}
    assert [thread["name"] for thread in page.facts["threads"]] == ["main", "helper"]
    assert page.facts["title"] == "./app"


def test_every_metric_and_range_of_a_real_recording(dprof, programs, browser):
    dprof.record("--heap=1", "--wall", "--syscalls", programs.build("everything.c"))
    page = Page(dprof, browser)
    assert {"cpu", "wall", "off-cpu", "live-bytes", "alloc-count", "syscall-errors"} < {
        name for name, metric in page.metrics.items() if metric["hasTimeline"] and metric["total"]}
    for name in page.metrics:
        assert page.stacks(name) == exported(dprof, "--metric", name), name
    count = page.facts["stepCount"]
    assert_ranges_agree(dprof, page, (count // 3, count // 2), (count // 2, count))


@pytest.mark.parametrize("options", [[], ["--time", "150ms-620ms"]])
def test_ranges_of_a_heap_that_is_abandoned_at_exit(dprof, browser, options):
    write(dprof, STORY)
    page = Page(dprof, browser, *options)
    assert not page.metrics["peak-bytes"]["hasTimeline"]
    per_100_ms, count = 100 * MS // page.facts["step"], page.facts["stepCount"]
    assert_ranges_agree(dprof, page, (per_100_ms, 3 * per_100_ms), (2 * per_100_ms, count))


def test_estimated_counts_of_many_sites_add_up(dprof, browser):
    write(dprof, ["heap 1024", *(
        change(100, f"main;site{i}", (1.625, 1600), (1.625, 1600), flags=ENDS | ESTIMATED)
        for i in range(400))])
    page = Page(dprof, browser)
    for name in "alloc-count", "live-count":
        stacks = page.stacks(name, steps=(0, page.facts["stepCount"] - 1))
        assert set(stacks.values()) == {1, 2}
        assert sum(stacks.values()) == pytest.approx(400 * 1.625, abs=5)


def test_sums_are_exact_up_to_2_to_the_53(dprof, browser):
    large = 2**53 - 3
    lines = ["heap 1", change(100, "main;large", (1, large), (1, large)),
             change(100, "main;small", (1, 2), (1, 2)),
             change(300, "main;large", growth=(0, 1 - large))]
    write(dprof, lines)
    page = Page(dprof, browser)
    assert page.stacks("alloc-bytes") == {("main", "large"): large, ("main", "small"): 2}
    assert page.stacks("live-bytes", steps=(0, page.facts["stepCount"] - 1)) == {
        ("main", "large"): 1, ("main", "small"): 2}
    assert "2^53" not in str(page.metrics["alloc-bytes"]["notes"])
    write(dprof, [*lines, change(400, "main;more", (1, 1000))])
    assert "2^53" in str(Page(dprof, browser).metrics["alloc-bytes"]["notes"])


@pytest.mark.parametrize("options", [[], ["--tolerance", "0"], ["--normalize"]])
def test_noise_is_judged_as_in_diff(dprof, browser, options):
    def lines(count):
        return [f"0 10 10 main {count(i)} f{i}" for i in range(60)]

    write(dprof, lines(lambda i: 500), "before.data")
    write(dprof, lines(lambda i: 250 + 11 * i))
    page = Page(dprof, browser, "--base", "before.data", *options)
    before, after = page.stacks("cpu", "base"), page.stacks("cpu")
    rows = dprof.report("--base", "before.data", "--limit", 0, *options)["rows"]
    judged = browser.run(
        "return loadProfile().then(({metrics: [cpu]}) =>"
        "    arguments[0].map((pair) => isSignificant(cpu, ...pair)))",
        [[before[row["name"], ], after[row["name"], ]] for row in rows])
    assert judged == [row["self_significant"] for row in rows]
    assert set(judged) == {True, False}
    assert "beyond noise" in str(page.metrics["cpu"]["notes"])


def test_the_selection_comes_first(dprof, browser):
    write(dprof, ["0 10 10 main 3 main;glue;wanted", "0 10 11 other 5 main;wanted",
                  "0 10 10 main 7 main;unwanted"])
    page = Page(dprof, browser, "--focus=^wanted", "--hide=glue", "--tid=10", "--by=thread",
                "--metric=samples", "--inverted", "--title=A </script> title")
    assert page.stacks("samples") == {("main [10]", "main", "wanted"): 3}
    assert page.metrics["samples"]["unfilteredTotal"] == 15
    assert page.facts["selection"] == ["--focus '^wanted'", "--hide glue", "--tid 10"]
    assert page.facts["first"] == {"metric": "samples", "inverted": True}
    assert page.facts["title"] == "A </script> title"


def test_calls_of_a_hidden_function_are_not_its_callers(dprof, browser):
    write(dprof, ["unsampled", "tracing 0 0", "calls 0 10 10 main 0>main 10>f 20< 10>f 20< 10<"])
    page = Page(dprof, browser, "--hide=^f$")
    assert page.stacks("calls") == {("main",): 1}
    assert page.stacks("time") == {("main",): 70}
    assert not page.metrics["time"]["hasTimeline"]


def test_an_empty_selection(dprof, browser):
    write(dprof, ["0 10 10 main 3 main"])
    page = Page(dprof, browser, "--focus=absent")
    assert page.stacks("cpu") == {}
    assert "absent" in str(page.metrics["cpu"]["notes"])


def test_growth_since_a_moment(dprof, browser):
    write(dprof, STORY)
    page = Page(dprof, browser, "--since=450ms", "--at=650ms")
    assert page.facts["first"]["metric"] == "live-bytes"
    assert page.stacks("live-bytes", "base") == {("main", "load"): 1000, ("main", "leak"): 50}
    assert page.stacks("live-bytes") == {("main", "leak"): 150}


def test_an_imported_profile_has_no_time(dprof, browser):
    (dprof.folder / "folded").write_bytes(b'main;a 3\nmain;"\\\xff\xc3\xa9</script> 4\n')
    page = Page(dprof, browser, "-i", "folded")
    (metric,) = page.metrics.values()
    assert page.stacks(metric["name"]) == {("main", "a"): 3, ("main", '"\\\\xffé</script>'): 4}
    assert (metric["hasTimeline"], page.facts["stepCount"]) == (False, 0)


def test_code_can_be_left_out(dprof, programs):
    dprof.record(programs.build("everything.c"))
    for options, has_code in ([], True), (["--no-code"], False):
        blocks = embedded(dprof.run("flame", "--format=html", "-o", "-", *options).out)
        assert any(b"BUSY(round + 1);" in block for block in blocks.values()) == has_code
        assert any(request.startswith("code") for request in blocks) == has_code


def test_the_policy_allows_only_the_pages_own_script_and_style(dprof):
    write(dprof, ["0 10 10 main 3 </script><b>"])
    html = dprof.run("flame", "--format=html", "-o", "-").out
    policy = re.search(r'"Content-Security-Policy" content="(.*?)"', html)[1].split("; ")
    assert "default-src 'none'" in policy
    for tag in "script", "style":
        (text,) = re.findall(f"<{tag}>(.*?)</{tag}>", html, re.DOTALL)
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}'" in policy
    assert "<b>" not in html


def test_the_format_follows_the_name_unless_it_is_given(dprof):
    write(dprof, ["0 10 10 main 3 main"])
    for options, name, is_page in [("-o a.HTM", "a.HTM", True),
                                   ("-o b.html.svg", "b.html.svg", False),
                                   ("--format html", "flame.html", True),
                                   ("--format svg -o c.html", "c.html", False)]:
        assert name in dprof.run("flame", *options.split()).err
        assert (dprof.folder / name).read_text().startswith("<!DOCTYPE html>") == is_page
    for option in "--width=800", "--min-percent=0":
        assert "is for SVG" in dprof.error("flame", "-o", "d.html", option, status=2)
