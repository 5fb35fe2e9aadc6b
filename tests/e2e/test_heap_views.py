"""Reading the heap, mostly from made-up traces whose every value is known by construction."""
import csv
import os
import re
import subprocess
from pathlib import Path

import pytest

from go_pprof import pprof
from harness import ROOT, missing
from tmux import Tmux

ENDS, ESTIMATED, ABANDONED, RESTATED = 1, 2, 4, 8
MIB = 1 << 20


def change(ms, stack, allocated=(0, 0), growth=(0, 0), short=(0, 0), flags=ENDS, pid=10):
    """Each amount is (blocks, bytes)."""
    amounts = " ".join(map(str, [*allocated, *growth, *short]))
    return f"change {ms} {pid} {flags} {amounts} {stack}"


def keep(ms, stack, blocks, size, **options):
    return change(ms, stack, (blocks, size), (blocks, size), **options)


def free(ms, stack, blocks, size, **options):
    return change(ms, stack, growth=(-blocks, -size), **options)


def snapshot(ms, label):
    return f"mark {ms} 10 1 {label}"


STORY = [
    "heap 1",
    "0 10 10 main 30 main;work",
    "resident 0 4096",
    keep(100, "main;load", 10, 1000),
    snapshot(100, "loaded"),
    keep(100, "main;leak", 1, 50),
    change(200, "main;churn", (400, 4000), short=(300, 3000)),
    keep(300, "main;spike", 1, 8000),
    "resident 300 16384",
    free(400, "main;spike", 1, 8000),
    snapshot(450, "round"),
    keep(500, "main;leak", 2, 100),
    snapshot(550, "round"),
    free(600, "main;load", 10, 1000),
    snapshot(650, "all-done"),
    "1 10 10 main 20 main;work",
    free(1000, "main;leak", 3, 150, flags=ENDS | ABANDONED),
]


def write(dprof, lines, name="dprof.data"):
    tool = Path(os.environ.get("DPROF") or ROOT / "build/dprof").with_name("make-trace")
    if not tool.is_file():
        missing(f"{tool} does not exist; run make test-e2e")
    text = "".join(f"{line}\n" for line in lines).encode()
    trace = subprocess.run([tool], input=text, stdout=subprocess.PIPE, check=True).stdout
    (dprof.folder / name).write_bytes(trace)
    return trace


def folded(dprof, options, **keywords):
    lines = dprof.run("export", "--format", "folded", *options.split(), **keywords).out
    rows = [line.replace("_[j]", "").rsplit(" ", 1) for line in lines.splitlines()]
    return {stack.removeprefix("main;"): int(value) for stack, value in rows}


def heading(dprof, *options):
    return dprof.run("report", *options).out.splitlines()[1]


def notes(dprof, *options):
    return "\n".join(dprof.report(*options)["notes"])


def changes(dprof, *options):
    return {row["name"]: (row["self_before"], row["self_after"], row["self_significant"])
            for row in dprof.report(*options)["rows"] if row["self_before"] or row["self_after"]}


@pytest.mark.parametrize("options, expected", [
    ("--metric alloc-bytes", {"load": 1000, "leak": 150, "churn": 4000, "spike": 8000}),
    ("--metric alloc-count", {"load": 10, "leak": 3, "churn": 400, "spike": 1}),
    ("--metric live-bytes", {"leak": 150}),
    ("--metric live-count", {"leak": 3}),
    ("--metric peak-bytes", {"load": 1000, "leak": 50, "spike": 8000}),
    ("--metric short-lived-count", {"churn": 300}),
    ("--metric short-lived-bytes", {"churn": 3000}),
    ("--metric alloc-bytes --time 200ms-500ms", {"churn": 4000, "spike": 8000}),
    ("--metric live-bytes --time 200ms-500ms", {"load": 1000, "leak": 50}),
    ("--metric peak-bytes --time 350ms-", {"load": 1000, "leak": 50, "spike": 8000}),
    ("--metric peak-bytes --time 450ms-", {"load": 1000, "leak": 150}),
    ("--metric peak-bytes --time 700ms-800ms", {"leak": 150}),
    ("--metric alloc-bytes --time loaded-round#1", {"leak": 50, "churn": 4000, "spike": 8000}),
    ("--metric alloc-bytes --time round#1-all-done", {"leak": 100}),
    ("--at loaded", {"load": 1000}),
    ("--at 100ms", {"load": 1000, "leak": 50}),
    ("--at 0", {}),
    ("--at peak", {"load": 1000, "leak": 50, "spike": 8000}),
    ("--at round", {"load": 1000, "leak": 150}),
    ("--at round#1", {"load": 1000, "leak": 50}),
    ("--at 1.5s", {}),
    ("--at 2s", {"leak": 150}),
    ("--at 250ms --metric peak-bytes", {"load": 1000, "leak": 50}),
    ("--at 250ms --metric alloc-count", {"load": 10, "leak": 1, "churn": 400}),
    ("--at loaded --metric samples", {"work": 30}),
])
def test_metrics_from_a_file_and_from_a_pipe(dprof, options, expected):
    trace = write(dprof, STORY)
    assert folded(dprof, options) == expected
    assert folded(dprof, options + " -i -", input=trace) == expected


def test_the_peak_is_the_first_whole_moment_with_the_highest_total(dprof):
    write(dprof, ["heap 1", keep(1, "first", 1, 100),
                  keep(2, "second", 1, 100, flags=0), free(2, "first", 1, 100)])
    assert folded(dprof, "--metric peak-bytes") == folded(dprof, "--at peak") == {"first": 100}


def test_what_a_process_took_with_it_is_live_at_exit_but_in_no_later_moment(dprof):
    write(dprof, ["heap 1", keep(1, "child", 1, 100, pid=11),
                  free(2, "child", 1, 100, pid=11, flags=ENDS | ABANDONED),
                  snapshot(3, "alone"), keep(4, "parent", 1, 150)])
    assert folded(dprof, "--metric live-bytes") == {"child": 100, "parent": 150}
    assert folded(dprof, "--metric peak-bytes") == folded(dprof, "--at 5ms") == {"parent": 150}
    assert changes(dprof, "--since", "alone") == {"parent": (0, 150, True)}


def test_restated_blocks_count_only_where_the_file_starts_and_only_as_live(dprof):
    restate = keep(0, "old", 2, 200, flags=ENDS | RESTATED)
    write(dprof, ["heap 1", restate, keep(1, "new", 1, 10), "segment", "heap 1", restate,
                  free(2, "old", 1, 100)])
    assert folded(dprof, "--metric live-bytes") == {"old": 100, "new": 10}
    assert folded(dprof, "--metric alloc-bytes") == {"new": 10}
    assert folded(dprof, "--metric peak-bytes") == {"old": 200, "new": 10}


def test_fractions_of_blocks_add_up_and_leave_whole_ones_alone(dprof):
    lines = ["heap 4096"]
    for i in range(100):
        lines += [keep(i, f"part{i}", 1.25, 5000, flags=ENDS | ESTIMATED),
                  keep(i, f"whole{i}", 3, MIB)]
    write(dprof, lines)
    counts = folded(dprof, "--metric alloc-count")
    assert sum(counts[f"part{i}"] for i in range(100)) == 125
    assert {counts[f"whole{i}"] for i in range(100)} == {3}


def test_roots_are_named_and_front_doors_dropped(dprof):
    stacks = {
        "@16;map": "[mmap];map",
        "@17;@2;pool": "[custom];[truncated];pool",
        "a;operator new[];operator new": "a",
        "b;__rustc::__rust_alloc_zeroed;__rdl_alloc_zeroed": "b",
        "c;__rust_realloc": "c",
        "d;operator new;handler": "d;operator new;handler",
        "e;Pool::operator new": "e;Pool::operator new",
        "f;std::vector<int>::push_back;std::allocator_traits<std::allocator<int>>::allocate;"
        "std::allocator<int>::allocate;std::__new_allocator<int>::allocate;operator new":
            "f;std::vector<int>::push_back",
        "g;std::allocator_traits<Pool>::allocate": "g;std::allocator_traits<Pool>::allocate",
        "h;<alloc::alloc::Global>::alloc_impl;alloc::alloc::alloc;__rust_alloc": "h",
        "operator new": "operator new",
        "@2;operator new": "[truncated];operator new",
    }
    write(dprof, ["heap 1", "0 10 10 main 1 a;operator new",
                  *(keep(1, stack, 1, 8) for stack in stacks)])
    assert folded(dprof, "--metric alloc-count") == dict.fromkeys(stacks.values(), 1)
    assert folded(dprof, "--metric samples") == {"a;operator new": 1}


def test_a_label_beats_a_time_and_the_peak(dprof):
    write(dprof, ["heap 1", keep(1, "a", 1, 1), snapshot(1, "2"), snapshot(1, "peak"),
                  snapshot(1, "x#2"), keep(2, "b", 1, 1)])
    for label in ["2", "peak", "x#2"]:
        assert folded(dprof, f"--at {label}") == {"a": 1}


@pytest.mark.parametrize("options, message", [
    ("--at soon", "it has 'loaded', 'round', 'all-done'"),
    ("--time soon-", "it has 'loaded', 'round', 'all-done'"),
    ("--at 500s", "choose a time within the 2.00 s"),
    ("--since 500s", "choose a time within the 2.00 s"),
    ("--time 50s-60s", "choose a time within the 2.00 s"),
    ("--at round#3", "only 2 snapshots labelled 'round'"),
    ("--since round --at loaded", "give the earlier one to --since"),
    ("--time round-loaded", "put the earlier moment first"),
])
def test_a_wrong_moment_is_explained(dprof, options, message):
    write(dprof, STORY)
    assert message in dprof.error("report", *options.split())


@pytest.mark.parametrize("options", ["--metric live-bytes", "--at 1s", "--at peak --metric cpu",
                                     "-i heap.data --base dprof.data --metric alloc-count"])
def test_without_a_heap_the_remedy_is_named(dprof, options):
    write(dprof, ["0 10 10 main 1 main"])
    write(dprof, STORY, "heap.data")
    assert "dprof.data holds no allocations; record with --heap" in dprof.error(
        "report", *options.split())


def test_since_compares_two_moments_of_one_run(dprof):
    write(dprof, STORY)
    assert changes(dprof, "--since", "loaded", "--at", "round") == {
        "load": (1000, 1000, False), "leak": (0, 150, True)}
    assert changes(dprof, "--since", "round#1") == {
        "load": (1000, 0, True), "leak": (50, 150, True)}
    assert changes(dprof, "--since", "round", "--metric", "samples")["work"][:2] == (30, 50)
    summary = "live-bytes: 0.98 KiB at 'loaded', 150 B at exit: -850 B"
    assert dprof.run("graph", "--since", "loaded").out.splitlines()[:2] == ["./app", summary]
    assert summary in dprof.run("flame", "--since", "loaded", "-o", "-").out.replace("&#39;", "'")
    assert notes(dprof, "--since", "loaded") == ""


def sampled(ms, stack, mib):
    size = mib * MIB
    return change(ms, stack, (max(mib, 0), max(size, 0)), (mib, size), flags=ENDS | ESTIMATED)


def test_only_what_came_or_went_between_two_moments_is_noise(dprof):
    start = [f"heap {MIB // 2}", sampled(1, "main;cache", 200), snapshot(2, "warm")]
    write(dprof, [*start, sampled(3, "main;leak", 14)])
    assert heading(dprof, "--since", "warm").endswith("+14.0 MiB")
    table = dprof.run("report", "--since", "warm").out
    assert re.search(r"Before +After +Self \+/- +Total \+/-", table)
    assert re.findall(r" (main|cache|leak)$", table, re.M) == ["leak", "cache"]
    # The same growth, where all was drawn anew.
    write(dprof, [*start, sampled(3, "main;cache", -200), sampled(4, "main;cache", 214)])
    assert heading(dprof, "--since", "warm").endswith("+14.0 MiB, within noise")
    write(dprof, [*start, sampled(3, "main;cache", 1)])
    assert changes(dprof, "--since", "warm", "--metric", "alloc-bytes")["cache"][2]


def test_leaks_since_a_moment_are_the_stacks_that_grew(dprof):
    write(dprof, STORY)
    grown = ["--leaks", "--since", "round#1"]
    assert stacks(dprof, *grown, fields=("bytes", "count", "percent", "significant")) == [
        ("main;leak", 100, 2, 100, True)]
    assert "100 B in 2 blocks more than the 50 B before *" in dprof.run("report", *grown).out
    assert "no stack grew" in notes(dprof, "--leaks", "--since", "all-done")
    assert "also from before its start" in notes(dprof, "--leaks", "--time", "200ms-500ms")


@pytest.mark.parametrize("options", ["", "--since loaded", "--metric alloc-bytes"])
def test_the_heading_stays_on_a_small_terminal(dprof, options):
    write(dprof, ["heap 4096", *STORY[1:], "loss 1 3", "loss 4 7", "0 10 10 main 5 @1;deep",
                  *(keep(1000, f"@2;f{i}", 1, 1) for i in range(50)),
                  *(f"1 10 10 main 1 f{i}" for i in range(50))])
    for rows in [20, 24, 30]:
        shown = dprof.on_terminal("report", *options.split(), rows=rows, env={"NO_COLOR": "1"})
        assert rows - 4 <= len(shown.out.splitlines()) < rows, shown.out


def test_estimates_say_so(dprof):
    write(dprof, [f"heap {MIB // 2}", keep(1, "main", 24, 12 * MIB, flags=ENDS | ESTIMATED)])
    summary = "alloc-bytes: about 12.0 MiB, estimated from one sample every 512 KiB"
    assert heading(dprof) == summary
    assert summary in dprof.run("flame", "-o", "-").out
    assert dprof.report()["estimated"] is True
    write(dprof, ["heap 1", keep(1, "@17;main", 24, MIB, flags=ENDS | ESTIMATED)])
    assert heading(dprof) == "alloc-bytes: about 1.00 MiB, partly estimated from samples"
    write(dprof, STORY)
    assert heading(dprof, "--metric", "live-count") == "live-count: 3 at exit"
    assert dprof.report("--metric", "live-count")["estimated"] is False


@pytest.mark.parametrize("metric", ["alloc-bytes", "alloc-count"])
@pytest.mark.parametrize("interval, significant", [(1, True), (4096, True), (MIB, False)])
def test_noise_follows_the_interval(dprof, metric, interval, significant):
    for name, size in [("before.data", 4), ("dprof.data", 8)]:
        write(dprof, [f"heap {interval}", keep(1, "grow", size * 1024, size * MIB)], name)
    assert changes(dprof, "--base", "before.data", "--metric", metric)["grow"][2] == significant


def test_an_empty_metric_gets_a_fitting_note(dprof):
    write(dprof, ["heap 4096"])
    assert notes(dprof) == "no allocation was sampled; record with --heap=1 to see every one"
    write(dprof, ["heap 1", keep(1, "a", 1, 8), free(9, "a", 1, 8)])
    assert notes(dprof, "--metric", "live-bytes").startswith("every block was freed")
    assert "freed within 1.00 ms" in notes(dprof, "--metric", "short-lived-count")


def test_notes_go_with_their_metrics(dprof):
    write(dprof, ["heap 1", "0 10 10 main 5 @1;deep", "loss 1 3", "loss 4 7",
                  keep(1, "@2;lost", 1, 25), keep(1, "main", 1, 75),
                  "mark 100 10 2", "mark 200 10 2", "mark 350 10 3"])
    of_cpu = ["3 samples", "100.0% of stacks"]
    of_heap = ["7 allocations and frees were lost", "25.0% of the allocated bytes have truncated"]
    of_both = ["paused for 250 ms"]
    for text, expected in [(notes(dprof), of_cpu + of_both),
                           (notes(dprof, "--metric", "peak-bytes"), of_heap + of_both),
                           ("\n".join(dprof.info()["notes"]), of_cpu + of_heap + of_both)]:
        assert [part for part in of_cpu + of_heap + of_both if part in text] == expected
        assert len(text.splitlines()) == len(expected)


def test_pack_keeps_the_heap(dprof):
    write(dprof, STORY)
    before = dprof.report("--at", "round#1")
    dprof.run("pack")
    assert dprof.report("--at", "round#1") == before


def test_info_has_the_totals_and_snapshots_whatever_the_selection(dprof):
    write(dprof, [*STORY, "loss 4 7"])
    totals = {"heap_interval_bytes": 1, "heap_lost": 7, "heap_alloc_bytes": 13150,
              "heap_alloc_count": 414, "heap_live_bytes": 150, "heap_live_count": 3,
              "heap_peak_bytes": 9050, "heap_peak_ns": 300_000_000,
              "heap_short_lived_count": 300, "snapshot_count": 4}
    info = dprof.info("--at", "loaded")
    assert {name: info[name] for name in totals} == totals
    assert [tuple(row.values()) for row in info["snapshots"]] == [
        ("loaded", 100_000_000, 10, 1000), ("round", 450_000_000, 10, 1050),
        ("round", 550_000_000, 10, 1150), ("all-done", 650_000_000, 10, 150)]
    (row,) = csv.DictReader(dprof.run("info", "--format", "csv").out.splitlines())
    assert {name: int(row[name]) for name in totals} == totals
    assert "round#2: at 550 ms, pid 10, 1.12 KiB live" in dprof.run("info").out
    write(dprof, ["0 10 10 main 1 main", snapshot(1, "plain")])
    assert dprof.info()["heap_peak_bytes"] is dprof.info()["snapshots"][0]["live_bytes"] is None


LEAKS = ["heap 1", keep(1, "_start;main;a;make", 10, 100), keep(1, "_start;main;b;make", 1, 300),
         change(2, "_start;main;a;make", (30, 300), short=(10, 100)),
         change(2, "_start;main;c", (5, 500), short=(5, 500))]


def stacks(dprof, *options, fields=("bytes", "count")):
    return [(row["stack"].removeprefix("_start;main;"), *(row[name] for name in fields))
            for row in dprof.report(*options)["rows"]]


def test_leaks_are_listed_by_stack(dprof):
    write(dprof, LEAKS)
    assert stacks(dprof, "--leaks") == [("b;make", 300, 1), ("a;make", 100, 10)]
    assert stacks(dprof, "--leaks", "--metric", "live-count", "-n", 1) == [("a;make", 100, 10)]
    assert stacks(dprof, "--leaks", "--hide", "^[ab]$") == [("make", 400, 11)]
    rows = csv.DictReader(dprof.run("report", "--leaks", "--format", "csv").out.splitlines())
    assert [(row["name"], row["percent"]) for row in rows] == [("make", "75.00"), ("make", "25.00")]
    table = dprof.run("report", "--leaks").out
    assert "live at exit, whether still reachable or not" in table
    assert "75.0%  300 B in 1 block" in table and "_start" not in table
    for row in dprof.report("--leaks")["rows"]:
        assert ";".join(frame["name"] for frame in row["frames"]) == row["stack"]
    assert dprof.report("--leaks")["at_exit"]
    write(dprof, [*LEAKS, "running"])
    assert "still running" in dprof.run("report", "--leaks").out
    assert not dprof.report("--leaks")["at_exit"]


def test_short_lived_blocks_have_their_share_of_the_site(dprof):
    write(dprof, LEAKS)
    assert stacks(dprof, "--short-lived", fields=("count", "percent_of_alloc")) == [
        ("a;make", 10, 25), ("c", 5, 100)]
    assert "in 10 blocks, 25.0% of the 40 allocated" in dprof.run("report", "--short-lived").out


def test_the_chart_shows_the_heap_in_time(dprof):
    # The 69 columns take 100 ms each.
    write(dprof, ["heap 1", keep(1050, "a", 1, 1024), snapshot(1050, "up\x1b[2J"),
                  keep(2020, "b", 1, 8192), free(2021, "b", 1, 8192), free(2950, "a", 1, 1024),
                  keep(5900, "a", 0, 0)])
    lines = dprof.run("report", env={"LANG": "C"}).out.splitlines()
    assert lines[3:16] == [
        "                               v peak 9.00 KiB at 2.02 s",
        " 9.00 KiB +                    #",
        *["          |                    #"] * 3,
        "live heap |                    #",
        *["          |                    #"] * 3,
        "          |          ####################",
        "        0 +----------1---------+-------------------+-------------------+--------",
        "          0                 2.00 s              4.00 s              6.00 s",
        r"snapshots  1 up\x1b[2J"]


def test_the_chart_goes_with_heap_metrics_and_fits_the_terminal(dprof):
    write(dprof, [*STORY, *(keep(1000, f"f{i}", 1, 1) for i in range(50))])
    of_cpu = dprof.run("report").out
    assert "live heap" not in of_cpu
    assert "heap: 12.9 KiB allocated, peak 8.84 KiB; see --metric alloc-bytes" in of_cpu
    for columns in [40, 80, 200]:
        shown = dprof.on_terminal("report", "--metric", "alloc-bytes", columns=columns,
                                  env={"NO_COLOR": "1"}).out.splitlines()
        chart = shown[3:14]
        assert "RSS" in chart[7] and max(map(len, chart)) <= columns and len(shown) < 24
    timeline = dprof.report("--metric", "alloc-bytes")["timeline"]
    assert len(timeline) <= 512
    assert max(step["live_bytes"] for step in timeline) == 9050
    assert [timeline[0]["rss_bytes"], timeline[-1]["rss_bytes"]] == [4096, 16384]


GO_TYPES = "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes"


@pytest.mark.parametrize("metric, period, types, leak", [
    ("live-bytes", "space bytes\nPeriod: 4096", GO_TYPES + "[dflt]", "3 150 3 150"),
    ("peak-bytes", "space bytes\nPeriod: 4096", GO_TYPES + " peak_space/bytes[dflt]",
     "3 150 3 150 50"),
    ("cpu", "cpu nanoseconds\nPeriod: 1000000",
     f"samples/count cpu/nanoseconds[dflt] {GO_TYPES} peak_space/bytes "
     "short_lived_objects/count short_lived_space/bytes", "0 0 3 150 3 150 50 0 0"),
])
def test_pprof_gets_the_types_of_go(dprof, metric, period, types, leak):
    write(dprof, ["heap 4096", *STORY[1:]])
    dprof.run("export-pprof", "--metric", metric)
    raw = re.sub(" +", " ", pprof(dprof, "-raw").out)
    assert f"PeriodType: {period}\n" in raw and f"\n{types}\n" in raw and f"\n {leak}:" in raw
    assert "estimated from one sample every 4.00 KiB" in raw
    assert ("work" in raw) == (metric == "cpu")


def test_the_browser_goes_from_the_chart_to_a_moment_and_back(dprof):
    write(dprof, STORY)
    browser = Tmux(dprof, "dprof tui")
    browser.wait_for("9 Heap")
    for metric in ["samples", "alloc-bytes", "alloc-count", "live-bytes", "live-count",
                   "peak-bytes", "short-lived-count", "short-lived-bytes", "cpu"]:
        browser.press("m")
        browser.wait_for(f" {metric}: ")
    browser.press("9")
    browser.wait_for("peak 8.84 KiB at 300 ms")
    browser.press("Enter")
    browser.wait_for("live-bytes: 8.84 KiB at the peak")
    browser.press("9", "/", "r", "o", "u", "Enter", "Enter")
    browser.wait_for("live-bytes: 1.03 KiB at 'round#1'")
    browser.press("9", "Home", "v")
    browser.wait_for("0.98 KiB at 'loaded', 1.03 KiB at 'round#1': +50 B")
    browser.press("U")
    browser.wait_for("cpu: 50.0 ms")


def test_a_real_recording_leads_to_the_lines_that_allocate(dprof, programs):
    source = "heap_views/sites.cpp"
    dprof.record("--heap=1", "--", programs.build(source))
    (leak,) = dprof.report("--leaks", "--focus", "^main$")["rows"]
    assert (leak["bytes"], leak["count"]) == (100 * 1024, 100)
    assert [(frame["name"], frame["line"]) for frame in leak["frames"][:-3:-1]] == [
        ("leak", programs.line_of(source, "// leaks")),
        ("main", programs.line_of(source, "// calls"))]
    assert f"sites.cpp:{leak['line']}" in dprof.run("report", "--leaks").out
    assert changes(dprof, "--since", "peak", "--focus", "^main$") == {
        "spike": (8 * MIB, 0, True), "leak": (100 * 1024, 100 * 1024, False)}
    listing = dprof.run("annotate", "--source", "--metric", "live-bytes", "leak").out
    assert re.search(r"100\.0%.*// leaks", listing)
    at_peak = dprof.report("--at", "peak")
    dprof.run("pack")
    assert dprof.report("--at", "peak") == at_peak
