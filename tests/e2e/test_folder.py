"""A folder of traces reads as one profile, and times may be chosen by the clock."""
import datetime
import os
import re
import shutil
import stat

import pytest

from serving import Served
from test_heap_views import write
from workers import assert_named, place, record

MS = 1_000_000
ENDS, ABANDONED, RESTATED = 1, 4, 8
# Where make-trace starts every trace.
MADE_AT = "2023-11-14T22:13:20"
BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"


def name_at(start, seconds=60, recorder=1):
    moment = datetime.datetime.fromisoformat(start if "T" in start else f"2026-03-02T{start}")
    return f"traces/dprof-{moment:%Y%m%dT%H%M%S}.000Z-{seconds * 1000}ms-{recorder:08x}.data"


def add(dprof, start, *lines, exits=False, **options):
    (dprof.folder / "traces").mkdir(exist_ok=True)
    name = name_at(start, **options)
    write(dprof, [*lines, *([] if exits else ["running"])], name)
    return dprof.folder / name


def cpu(second, count, function):
    return f"{second} 1 1 main {count} main;{function}"


def layout(names):
    """Gives the functions the same addresses in every file, as one recorder would."""
    return cpu(0, 0, names.replace(" ", ";"))


def restated(size, function, pid=1):
    return f"change 0 {pid} {RESTATED | ENDS} 0 0 1 {size} 0 0 main;{function}"


def allocated(ms, size, function, pid=1):
    return f"change {ms} {pid} {ENDS} 1 {size} 1 {size} 0 0 main;{function}"


def freed(ms, size, function, pid=1, flags=0):
    return f"change {ms} {pid} {ENDS | flags} 0 0 -1 -{size} 0 0 main;{function}"


def values(dprof, *options, metric="samples", path="traces", zone="UTC"):
    lines = dprof.run("export", "--format", "folded", "-i", path, "--metric", metric, *options,
                      env={"TZ": zone}).out.replace("_[j]", "")
    rows = [line.removeprefix("main;").rsplit(" ", 1) for line in lines.splitlines()]
    assert len(rows) == len(dict(rows))
    return {stack: int(value) for stack, value in rows}


def text(dprof, *arguments, zone="UTC"):
    return dprof.run(*arguments, env={"TZ": zone}).out


@pytest.fixture
def night(dprof):
    code = layout("day_before late early before first second after")
    add(dprof, "2026-03-01T03:10:00", code, cpu(5, 1, "day_before"))
    add(dprof, "2026-03-01T23:59:30", code, cpu(10, 2, "late"), cpu(40, 4, "early"))
    add(dprof, "03:09:30", code, cpu(10, 8, "before"), cpu(40, 16, "first"))
    add(dprof, "03:10:30", code, cpu(10, 32, "second"), cpu(40, 64, "after"))


@pytest.mark.parametrize("time, expected", [
    ("03:10", "first second"),
    ("3:10", "first second"),
    ("03:10:40", "second"),
    ("03:10:10.0", "first"),
    ("03:09-03:11", "before first second"),
    ("03:10:30-", "second after"),
    ("-00:00", "day_before late"),
    ("23:59-00:01", "late early"),
    ("2026-03-01", "day_before late"),
    ("2026-03-01 03:10", "day_before"),
    ("2026-03-01T03:00-04:00", "day_before"),
    ("2026-03-01T23:00-2026-03-02T03:10", "late early before"),
    ("last-1m", "second after"),
    ("last hour", "before first second after"),
    ("-10s", "day_before"),
    ("24h-", "first second after"),
])
def test_time_chooses_samples(dprof, night, time, expected):
    assert set(values(dprof, f"--time={time}")) == set(expected.split())


def test_whole_folder_is_the_sum(dprof, night):
    assert values(dprof) == {"day_before": 1, "late": 2, "early": 4, "before": 8, "first": 16,
                             "second": 32, "after": 64}
    assert dprof.info("-i", "traces")["files"] == 4


def test_clock_is_local(dprof, night):
    assert set(values(dprof, "--time", "04:10", zone=BERLIN)) == {"first", "second"}
    assert set(values(dprof, "--time", "03:10Z", zone=BERLIN)) == {"first", "second"}
    assert "from 2026-03-02 04:10 to 04:11 CET" in text(
        dprof, "report", "-i", "traces", "--time", "04:10", zone=BERLIN)


def test_a_day_follows_the_change_of_clocks(dprof):
    add(dprof, "2026-03-29T21:59:30", cpu(10, 1, "sunday"), cpu(40, 1, "monday"))
    assert values(dprof, "--time", "2026-03-29", zone=BERLIN) == {"sunday": 1}


@pytest.mark.parametrize("hours, time, expected", [
    # The clocks go back at 01:00 UTC, so 00:30 and 01:30 both show as 02:30.
    ("10-25T00", "02:30", "00"),
    ("10-25T01", "02:30", "01"),
    ("10-25T00 10-25T01", "02:30", "01"),
    ("10-25T00 10-25T01", "2026-10-25T02:20-02:40", "01"),
    ("10-25T00 10-25T01", "01:50-02:40", "00"),
    ("10-25T00 10-25T01", "2026-10-25T01:50-2026-10-25T02:40", "00"),
    ("10-25T00 10-25T01", "01:50-03:00", "00 01"),
    ("10-25T00 10-25T01", "00:30Z", "00"),
    # They go from 02:00 to 03:00 at 01:00 UTC, so 01:30 shows as 02:30 only on the day before.
    ("03-28T01 03-29T00 03-29T01 03-29T02", "01:00-02:45", "00"),
    ("03-29T00 03-29T01 03-29T02", "2026-03-29T02:45-03:40", "01"),
    ("03-28T01 03-29T02", "02:30", "01"),
])
def test_hours_that_come_twice_or_never(dprof, hours, time, expected):
    for hour in hours.split():
        add(dprof, f"2026-{hour}:30:00", layout("at00 at01 at02"), cpu(1, 1, f"at{hour[-2:]}"))
    assert values(dprof, "--time", time, zone=BERLIN) == {
        f"at{hour}": 1 for hour in expected.split()}


@pytest.mark.parametrize("time", ["2026-03-29T02:30", "2026-03-29T02:10-02:20"])
def test_a_skipped_time_is_refused(dprof, time):
    assert "skipped" in dprof.error("report", "--time", time, status=2, env={"TZ": BERLIN})


def test_single_trace_by_the_clock(dprof):
    write(dprof, [cpu(10, 1, "a"), cpu(45, 2, "b"), cpu(105, 4, "c")])
    assert values(dprof, "--time", "22:14", path="dprof.data") == {"b": 2}
    assert values(dprof, "--time", f"{MADE_AT}Z-22:14", path="dprof.data") == {"a": 1}
    assert values(dprof, "--time", "last-5s", path="dprof.data") == {"c": 4}
    assert "nothing from" in dprof.error("report", "--time", "03:10")
    report = dprof.report("--metric", "samples", "--time", "40s-50s", "--base-time", "0s-20s")
    assert (report["before"], report["after"]) == (1, 2)


@pytest.mark.parametrize("time", ["25:00", "03:60", "3:1", "03:10-4", "2026-02-30", "03:10pm",
                                  "2026-03-02T03:10-2026-03-01T03:10"])
def test_bad_times_are_refused(dprof, time):
    assert time in dprof.error("report", "--time", time, status=2)


def test_time_without_traces_says_what_there_is(dprof, night):
    error = dprof.error("report", "-i", "traces", "--time", "12:00", env={"TZ": "UTC"})
    assert "nothing from 2026-03-01 12:00 to 12:01" in error
    assert "2026-03-01 03:10:00 to 2026-03-02 03:11:30" in error


def test_gaps_are_told(dprof, night):
    assert "only 20% of that time" in text(dprof, "report", "-i", "traces", "--time", "03:05-03:15")
    assert "of that time" not in text(dprof, "report", "-i", "traces", "--time", "03:10")


@pytest.mark.parametrize("options, before, after", [
    ("--time last-1m --base-time previous", 24, 96),
    ("--time 03:10 --base-time 03:09", 2 * 8, 48),  # half of that minute was recorded
    ("--time 03:10 --base-time 1d-earlier", 1, 48),
    ("--time 03:10 --base traces", 48, 48),
])
def test_base_has_its_own_time(dprof, night, options, before, after):
    report = dprof.report("-i", "traces", "--metric", "samples", *options.split(),
                          env={"TZ": "UTC"})
    assert (report["before"], report["after"]) == (before, after)


def test_a_gap_in_either_time_is_no_change(dprof):
    for start in ("03:01:00", "03:02:00", "03:03:00"):
        add(dprof, start, cpu(5, 600, "steady"))
    for time, expected in [("03:02-03:04", 1200), ("03:03-03:05", 600)]:
        options = "--time", time, "--base-time", "previous", "--metric", "samples"
        report = dprof.report("-i", "traces", *options, env={"TZ": "UTC"})
        assert report["before"] == report["after"] == expected
        assert "multiplied by" in text(dprof, "diff", "traces", *options, "--fail-above", 1)


def test_the_heaps_line_is_of_the_chosen_time(dprof):
    add(dprof, "03:00:00", "heap 1", cpu(1, 1, "a"), allocated(1000, 5000, "a"),
        freed(2000, 5000, "a"), cpu(15, 1, "a"), allocated(15000, 300, "a"))
    report = text(dprof, "report", "-i", "traces", "--time", "10-20")
    assert "300 B allocated, peak 300 B" in report


def test_diff_of_one_folder_names_both_times(dprof, night):
    heading = text(dprof, "diff", "traces", "--time", "03:10", "--base-time", "previous")
    assert heading.startswith("2026-03-02 03:09 to 03:10 UTC -> 2026-03-02 03:10 to 03:11 UTC\n")
    assert "--base-time" in dprof.error("diff", "traces", status=2)
    assert "--time" in dprof.error("diff", "traces", "--base-time", "previous", status=2)


@pytest.mark.parametrize("command", [
    "report", "report --by thread", "graph", "flame -o -", "flame -o page.html", "info",
    "export-pprof -o -", *(f"export --format {name}" for name in
                           ["speedscope", "chrome", "callgrind", "perf-script", "dot"])])
def test_every_view_reads_a_folder(dprof, night, command):
    dprof.run(*command.split(), "-i", "traces")
    dprof.run(*command.split(), "-i", "traces", "--time", "last-1m")


def test_files_outside_the_range_are_not_opened(dprof, night):
    (dprof.folder / name_at("01:00:00")).write_bytes(b"rubbish")
    assert dprof.info("-i", "traces", "--time", "last-1m")["notes"] == []
    assert name_at("01:00:00") in text(dprof, "report", "-i", "traces")


@pytest.mark.parametrize("spoil", [
    lambda path: path.write_bytes(b""),
    lambda path: path.write_bytes(b"no trace at all, but only some text"),
    lambda path: path.write_bytes(path.read_bytes()[:20]),
    lambda path: path.write_bytes(path.read_bytes()[:-9]),
    lambda path: path.write_bytes(path.read_bytes()[:-9] + b"\xff" * 9),
    lambda path: path.chmod(0),
    lambda path: (path.unlink(), os.mkfifo(path)),
])
def test_a_bad_file_is_a_note(dprof, spoil):
    bad = add(dprof, "03:01:00", layout("a b c"), cpu(1, 2, "b"))
    spoil(bad)
    assert bad.name in dprof.error("report", "-i", "traces")
    add(dprof, "03:00:00", cpu(1, 1, "a"))
    add(dprof, "03:02:00", layout("a b c"), cpu(1, 4, "c"))
    assert values(dprof) == {"a": 1, "c": 4}
    assert bad.name in text(dprof, "report", "-i", "traces")


def test_other_files_are_passed_over(dprof):
    path = add(dprof, "03:00:00", cpu(1, 1, "a"))
    for name in "dprof.data", f"{path.name}.old", ".dprof-draft-abcdef":
        shutil.copy(path, path.with_name(name))
    assert values(dprof) == {"a": 1}


def test_live_heap_is_not_summed(dprof):
    add(dprof, "03:00:00", "heap 1", allocated(1000, 100, "kept"), allocated(2000, 50, "brief"))
    add(dprof, "03:01:00", "heap 1", restated(100, "kept"), restated(50, "brief"),
        allocated(1000, 7, "kept"), freed(2000, 50, "brief"))
    add(dprof, "03:02:00", "heap 1", restated(107, "kept"), allocated(30000, 1, "kept"))
    assert values(dprof, metric="live-bytes") == {"kept": 108}
    assert values(dprof, metric="alloc-bytes") == {"kept": 108, "brief": 50}
    assert values(dprof, metric="peak-bytes") == {"kept": 107, "brief": 50}
    assert values(dprof, "--time", "03:00", metric="live-bytes") == {"kept": 100, "brief": 50}
    assert values(dprof, "--time", "03:02", metric="alloc-bytes") == {"kept": 1}
    assert values(dprof, "--time", "03:02", metric="peak-bytes") == {"kept": 108}
    assert values(dprof, "--at", "03:02:10", metric="live-bytes") == {"kept": 107}
    assert values(dprof, "--at", "peak", metric="live-bytes") == {"kept": 107, "brief": 50}


@pytest.mark.parametrize("exits", [False, True])
def test_heap_goes_with_a_restart(dprof, exits):
    ending = [freed(2000, 100, "old", flags=ABANDONED)] if exits else []
    add(dprof, "03:00:00", "heap 1", allocated(1000, 100, "old"), *ending, exits=exits)
    add(dprof, "03:01:01", "heap 1", allocated(1000, 30, "new"), recorder=2, seconds=5)
    assert values(dprof, metric="live-bytes") == {"new": 30}
    assert values(dprof, metric="peak-bytes") == {"old": 100}


def test_agents_side_by_side_share_one_clock(dprof):
    add(dprof, "03:00:00", "heap 1", allocated(1000, 10, "a"), allocated(40000, 100, "a"),
        freed(50000, 100, "a"))
    add(dprof, "03:00:30", "heap 1", allocated(1000, 500, "b", 2), freed(2000, 500, "b", 2),
        allocated(15000, 450, "b", 2), freed(25000, 430, "b", 2), recorder=2)
    add(dprof, "03:01:00", "heap 1", restated(10, "a"))
    assert values(dprof, metric="peak-bytes") == {"a": 110, "b": 450}
    assert values(dprof, metric="live-bytes") == {"a": 10, "b": 20}
    assert values(dprof, "--time", "03:00:00-03:00:46", metric="live-bytes") == {"a": 110, "b": 450}


def test_a_clock_that_was_set_back_is_told(dprof):
    add(dprof, "03:00:00", layout("a b c"), cpu(40, 1, "a"))
    add(dprof, "03:01:00", layout("a b c"), cpu(10, 2, "b"))
    assert "set back" not in text(dprof, "report", "-i", "traces")
    add(dprof, "03:00:30", layout("a b c"), cpu(15, 4, "c"))
    assert values(dprof) == {"a": 1, "b": 2, "c": 4}
    assert values(dprof, "--time", "03:00") == {"a": 1, "c": 4}
    assert "set back to about 2026-03-02 03:00:30" in text(dprof, "report", "-i", "traces")


def test_regions_are_summed_file_by_file(dprof):
    add(dprof, "03:00:00", "calls 0 1 1 main 0>#work 1000000<", "calls 2000000 1 1 main 0>#open")
    add(dprof, "03:01:00", "calls 0 1 1 main 0^#open 3000000< 0>#work 2000000<")
    assert values(dprof, metric="time") == {"work": 3 * MS, "open": 3 * MS}
    assert values(dprof, "--time", "03:01", metric="time") == {"work": 2 * MS, "open": 3 * MS}


def test_addresses_of_another_boot_keep_their_names(dprof):
    # Both functions lie at one address.
    add(dprof, "03:00:00", cpu(1, 1, "a"), cpu(1, 4, "both"))
    add(dprof, "03:05:00", cpu(1, 2, "b"), cpu(1, 8, "both"), recorder=2)
    assert values(dprof) == {"a": 1, "b": 2, "both": 12}
    assert [row["name"] for row in dprof.report("-i", "traces")["rows"]].count("both") == 1


def test_builds_keep_their_names_and_merge(dprof, programs):
    (dprof.folder / "traces").mkdir()
    dprof.give(dprof.folder / "traces")
    expected = {}
    for minute, (work, *flags) in enumerate([["alpha"], ["alpha"], ["beta", "-O1"]]):
        record(dprof, place(dprof, programs, work, *flags))
        path = name_at(f"03:0{minute}:00")
        dprof.run("pack", "-o", path)
        for stack, count in values(dprof, path=path).items():
            expected[stack] = expected.get(stack, 0) + count
    shutil.rmtree(dprof.cache / "dprof")
    assert values(dprof) == expected
    names = [row["name"] for row in dprof.report("-i", "traces", "--sort", "total")["rows"]]
    assert [names.count(name) for name in ("main", "alpha", "beta")] == [1, 1, 1]
    assert "several builds" in text(dprof, "report", "-i", "traces")
    assert "lies in an earlier build" in text(dprof, "annotate", "main", "-i", "traces")
    assert "several builds" not in text(dprof, "report", "-i", "traces", "--time", "03:00-03:02")


def test_heap_chart_goes_by_the_clock(dprof):
    add(dprof, "03:00:00", "heap 1", allocated(20000, 100, "kept"))
    add(dprof, "03:01:00", "heap 1", restated(100, "kept"))
    chart = text(dprof, "report", "-i", "traces", "--metric", "live-bytes")
    assert "at 2026-03-02 03:00:20 UTC" in chart
    assert re.search(r"03:00:30 +03:01:00 +03:01:30", chart)


def test_page_goes_by_the_clock(dprof, night, browser):
    text(dprof, "flame", "-i", "traces", "--time", "03:10", "-o", "page.html")
    browser.open(dprof.folder / "page.html")
    browser.wait(lambda: "from 2026-03-02 03:10 to 03:11 UTC" in browser.text())
    ticks = browser.run("return timeTicks(new TimeScale([30e9, 90e9], 500)).map(t => t.text)")
    assert [tick[-3:] for tick in ticks] == [":00", ":15", ":30", ":45", ":00"]


def test_served_ranges_hold_while_files_come_and_go(dprof):
    first = add(dprof, "03:00:00", cpu(1, 1, "a"))
    add(dprof, "03:01:00", cpu(1, 2, "a"))
    with Served(dprof, "-i", "traces") as server:
        first.unlink()
        add(dprof, "03:02:00", cpu(1, 4, "a"))
        assert server.profile(time="60s-200s")["metrics"][0]["total"] == 2 * MS


def kept(dprof):
    return sorted(path.name for path in (dprof.folder / "traces").iterdir())


def test_agent_keeps_private_traces_with_names(dprof, agent, programs):
    place(dprof, programs)
    agent.run("--trace-dir", "new/traces", "-u", "200ms", "--wall", "--", "./app", 700)
    (dprof.folder / "app").unlink()
    shutil.rmtree(dprof.cache / "dprof", ignore_errors=True)
    folder = dprof.folder / "new/traces"
    files = list(folder.iterdir())
    assert len(files) > 1
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert_named(dprof, "-i", folder, "--metric", "cpu")
    info = dprof.info("-i", folder)
    assert info["samples"] == sum(dprof.info("-i", path)["samples"] for path in files)
    assert 600 * MS < dprof.report("-i", folder)["total"] < 1.02 * info["duration_ns"]


def test_rotation_by_age_spares_other_files(dprof, agent):
    folder = dprof.folder / "traces"
    folder.mkdir()
    dprof.give(folder)
    hour_ago = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(hours=1)
    old, recent, link, inner = (dprof.folder / name_at(start) for start in [
        "2020-01-01T00:00:00", f"{hour_ago:%Y-%m-%dT%H:%M:%S}", "2020-01-02T00:00:00",
        "2020-01-03T00:00:00"])
    stale, fresh = folder / ".dprof-draft-abcdef", folder / ".dprof-draft-ghijkl"
    others = [folder / "notes.txt", folder / "dprof.data", folder / f"{old.name}.saved"]
    for path in old, recent, stale, fresh, *others:
        path.write_text("x")
        dprof.give(path)
    for path in stale, *others:
        os.utime(path, (0, 0))
    link.symlink_to("notes.txt")
    inner.mkdir()
    before = kept(dprof)
    agent.run("--trace-dir", "traces", "--max-age", "1d", "--", "sleep", "0.2")
    assert set(before) - set(kept(dprof)) == {old.name, stale.name}


@pytest.mark.parametrize("limit, survivors", [("2.5M", 2), ("1", 0)])
def test_rotation_by_size_deletes_the_oldest(dprof, agent, limit, survivors):
    (dprof.folder / "traces").mkdir()
    dprof.give(dprof.folder / "traces")
    for minute in range(4):
        path = dprof.folder / name_at(f"2020-01-01T00:0{minute}:00")
        path.write_bytes(bytes(2**20))
        dprof.give(path)
    before = kept(dprof)
    agent.run("--trace-dir", "traces", "--max-size", limit, "--max-age", "36500d", "--",
              "sleep", "0.2")
    assert kept(dprof)[:-1] == before[4 - survivors:]


def test_traces_from_a_clock_that_ran_ahead_do_not_crowd_out_new_ones(dprof, agent):
    (dprof.folder / "traces").mkdir()
    dprof.give(dprof.folder / "traces")
    paths = [dprof.folder / name_at(f"{year}-01-01T00:00:00") for year in (2020, 2150, 2151)]
    for path in paths:
        path.write_bytes(bytes(2**20))
        dprof.give(path)
    agent.run("--trace-dir", "traces", "--max-size", "2.5M", "--max-age", "36500d", "--",
              "sleep", "0.2")
    assert [path.exists() for path in paths] == [True, False, True]


@pytest.mark.parametrize("old_traces, options, deleted, is_written, words", [
    (15, [], 2, True, "the oldest 2 went early"),
    (4, [], 0, False, "No space left on device; make room"),
    (4, ["--max-size", "300K"], 2, True, ""),
])
def test_a_full_disk(dprof, agent, old_traces, options, deleted, is_written, words):
    """It has 2 MiB, each old trace 128 KiB, and another file the rest."""
    old = [name_at(f"2020-01-01T00:{minute:02}:00") for minute in range(old_traces)]
    script = f"""mkdir traces && mount -t tmpfs -o size=2m,huge=never none traces || exit 1
        for name in {" ".join(old)}; do head -c 128K /dev/zero >$name; done
        head -c 2M /dev/zero >traces/other 2>/dev/null
        "$@"; status=$?; ls -A traces; exit $status"""
    result = agent.run("--trace-dir", "traces", "--max-age", "36500d", *options, "--",
                       "sh", "-c", "exit 7", status=7,
                       before=[*dprof.in_namespace("--mount"), "sh", "-c", script, "sh"])
    left = result.out.split()
    assert left[:old_traces - deleted] == [os.path.basename(name) for name in old[deleted:]]
    assert left[-1] == "other" and len(left) == old_traces - deleted + is_written + 1
    assert words in result.err and ("error" in result.err) != is_written


def test_service_runs_though_the_folder_cannot_be_made(dprof, agent):
    (dprof.folder / "file").write_text("")
    result = agent.run("--trace-dir", "file/traces", "--", "sh", "-c", "exit 7", status=7)
    assert "cannot keep traces in file/traces" in result.out + result.err
