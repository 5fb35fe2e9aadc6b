"""The page's timeline and its chart of calls, in a file and served."""
import json
import re
import urllib.parse

import pytest
from serving import Served
from test_heap_views import write

LANES, CALLS = ".timeline-lanes canvas", ".calls-lanes canvas"
LANE_HEIGHT, ROW_HEIGHT = 18, 17
TRACED = "--calls", "-P", "^(tick|nap|descend)$"
TICKS, WORKERS, DEPTH = 300_000, 2000, 140
MOST_LEVELS, MOST_BOXES = 128, 100_000


def record(dprof, programs, name, source, options, *arguments):
    program = programs.build(source, "-pthread", f"-I{dprof.binary.parent}")
    dprof.record("-o", name, *options, "--", program, *map(str, arguments))
    dprof.run("flame", "-i", name, "-o", f"{name}.html", "--no-code")
    return name


@pytest.fixture(scope="module")
def handover(module_dprof, programs):
    return record(module_dprof, programs, "handover", "handover.c", ["--wall", "--heap"])


@pytest.fixture(scope="module")
def few(module_dprof, programs):
    options = *TRACED, "--args", "--syscalls=clock_nanosleep"
    return record(module_dprof, programs, "few", "ticks.c", options, 3, 2, 2)


@pytest.fixture(scope="module")
def many(module_dprof, programs):
    return record(module_dprof, programs, "many", "ticks.c", [*TRACED, "--args"], TICKS, 0, DEPTH)


@pytest.fixture(params=["file", "served"])
def address(request, module_dprof):
    """Gives the page of a trace."""
    servers = []

    def of(trace):
        if request.param == "file":
            return module_dprof.folder / f"{trace}.html"
        servers.append(Served(module_dprof, "-i", trace))
        return servers[-1].url
    yield of
    for server in servers:
        server.stop()


def state(browser, key):
    text = urllib.parse.parse_qs(urllib.parse.urlsplit(browser.url).fragment).get(key, [""])[0]
    return [int(number) for number in re.findall(r"\d+", text)]


def lane_names(browser):
    return browser.texts(".timeline-labels .lane-name")


def lane_y(browser, name):
    return LANE_HEIGHT * lane_names(browser).index(name) + LANE_HEIGHT // 2


def tooltip(browser, target, at):
    browser.hover(target, at)
    facts = dict(zip(browser.texts(".tooltip dt"), browser.texts(".tooltip dd")))
    return {"title": "".join(browser.texts(".tooltip b")), **facts}


def assert_total_is_reports(browser, dprof, *selection):
    """`report` words its total as the page does."""
    report = dprof.run("report", *selection).out
    total = re.search(r"^\S+: (?:about )?([\d.,]+(?: \w+)?)", report, re.M)
    pattern = rf": (about )?{total[1]}\b"
    browser.wait(lambda: re.search(pattern, browser.text(".summary-text")), total[0])


def as_option(span):
    return "--time={}ns-{}ns".format(*span)


def handover_share(browser):
    """Where the snapshot's line stands, as a share of the axis."""
    browser.find(".timeline-snapshot")
    # In one script, since each drawing replaces the line.
    mark, lanes = browser.run(
        "return [...arguments].map("
        "each => document.querySelector(each).getBoundingClientRect().toJSON())",
        ".timeline-snapshot", LANES)
    return (mark["x"] - lanes["x"]) / lanes["width"]


def color_at(browser, x, y):
    return browser.run("""
        const [canvas, x, y] = arguments;
        const pixel = canvas.getContext("2d").getImageData(x * canvas.width, y, 1, 1).data;
        return "#" + [...pixel.slice(0, 3)].map(v => v.toString(16).padStart(2, "0")).join("")
        """, browser.find(LANES), x, y)


def test_a_dragged_range_gives_what_report_gives(browser, module_dprof, handover, address):
    browser.open(address(handover), "metric=cpu&view=table")
    share = handover_share(browser)
    legs = [((0.01, share - 0.02), "first_leg", "second_leg"),
            ((0.99, share + 0.02), "second_leg", "first_leg")]
    duration = module_dprof.info("-i", handover)["duration_ns"]
    spans = []
    for ends, present, absent in legs:
        browser.drag(LANES, (ends[0], 5), (ends[1], 5))
        spans.append(state(browser, "time"))
        assert [end / duration for end in spans[-1]] == pytest.approx(sorted(ends), abs=0.004)
        assert_total_is_reports(browser, module_dprof, "-i", handover, "--metric=cpu",
                                as_option(spans[-1]))
        assert present in browser.text(".stage") and absent not in browser.text(".stage")
    browser.back()
    browser.wait(lambda: "first_leg" in browser.text(".stage"))

    browser.drag(LANES, (spans[0][1] / duration, 5), (0.9, 5))
    assert state(browser, "time") == [spans[0][0], pytest.approx(0.9 * duration, rel=0.005)]
    browser.click(".timeline-clear")
    assert not state(browser, "time") and not browser.find_all(".timeline-selection")
    assert_total_is_reports(browser, module_dprof, "-i", handover, "--metric=cpu")


def test_lanes_tell_on_from_off_the_cpu(browser, module_dprof, handover):
    browser.open(module_dprof.folder / "handover.html", "metric=wall")
    share = handover_share(browser)
    assert browser.text(".timeline-snapshot span") == "<b>handover"
    on, off = (browser.run("return themeValue(arguments[0])", name)
               for name in ("--cost", "--off-cpu"))
    before = [share * n / 20 for n in range(10, 19)]
    after = [share + (1 - share) * n / 20 for n in range(2, 11)]
    for name, working, waiting in ("early", before, after), ("late", after, before):
        foot = lane_y(browser, name) + LANE_HEIGHT // 2 - 2
        assert on in {color_at(browser, x, foot) for x in working}
        assert {color_at(browser, x, foot) for x in waiting} == {off}
        facts = tooltip(browser, LANES, (waiting[4], foot))
        assert (facts["title"], facts["on the CPU"]) == (name, "0")
        assert facts["off the CPU"] == facts["wall"]


def open_made_up(dprof, browser, lines, fragment=""):
    write(dprof, lines)
    dprof.run("flame", "-o", "page.html")
    browser.open(dprof.folder / "page.html", fragment).find(".timeline-labels .lane-name")


def test_the_lanes_of_an_idle_program_are_filled(dprof, browser):
    open_made_up(dprof, browser, ["0 7 7 app 1 main", "50 7 7 app 4 main", "99 7 7 app 1 main"])
    assert "full bar is 4.00 ms in" in browser.text(".timeline-scale")
    assert browser.run("""
        const [canvas] = arguments;
        const top = canvas.getContext("2d").getImageData(0, 1, canvas.width, 1).data;
        return top.some((red, i) => i % 4 === 0 && red > top[i + 2] + 60)""", browser.find(LANES))


def test_a_renamed_thread_has_one_lane(dprof, browser):
    open_made_up(dprof, browser, ["0 7 7 app 40 main", "1 7 8 app 20 start", "2 7 8 pool 30 work"])
    assert lane_names(browser) == ["pool", "app"]
    assert tooltip(browser, LANES, (0.5, lane_y(browser, "pool")))["also named"] == "app"
    browser.click(".timeline-labels .lane-name", text="pool")
    assert browser.text(".summary-text").startswith("cpu: 50.0 ms")
    assert browser.text(".chip .clipped") == "pool"


def test_the_heap_is_drawn_on_the_same_axis(browser, module_dprof, handover):
    browser.open(module_dprof.folder / "handover.html", "metric=live-bytes")
    share = handover_share(browser)
    before, after = (tooltip(browser, ".timeline-heap canvas", (x, 0.5)) for x in (share / 2, 0.95))
    assert not re.search(r"\d\d\.\d MiB", before["live heap"])
    assert re.fullmatch(r"about 6[45]\.\d MiB", after["live heap"])
    assert 64 <= float(after["resident"].removesuffix(" MiB")) < 128
    assert tooltip(browser, LANES, (0.95, lane_y(browser, "late")))["live-bytes"] == "64.0 MiB"


def test_threads_are_chosen_by_clicks(browser, module_dprof, handover):
    browser.open(module_dprof.folder / "handover.html", "metric=cpu")
    browser.find(".timeline-labels .lane-name")
    assert lane_names(browser)[:2] == ["late", "early"]
    selection = "-i", handover, "--metric=cpu"
    browser.click(".timeline-labels .lane-name", text="early")
    assert_total_is_reports(browser, module_dprof, *selection, "--comm=early")
    browser.click(LANES, (0.5, lane_y(browser, "late")), holding=["shift"])
    assert_total_is_reports(browser, module_dprof, *selection, "--comm=early,late")
    browser.click(LANES, (0.5, lane_y(browser, "late")))
    assert browser.texts(".chosen .lane-name") == ["late"]
    browser.click(LANES, (0.5, lane_y(browser, "late")))
    assert not state(browser, "threads")


def test_the_timeline_works_by_keys(browser, module_dprof, handover):
    browser.open(module_dprof.folder / "handover.html", "metric=wall").find(LANES)
    browser.press("l", "right")
    start, end = state(browser, "time")
    assert start == 0
    browser.press("right")
    stride = state(browser, "time")[0]
    browser.press("right", holding=["shift"])
    assert state(browser, "time") == [stride, end + 2 * stride]
    browser.press("down", "enter")
    assert browser.texts(".chosen .lane-name") == ["early"]
    browser.press("up", "space")
    assert browser.texts(".chosen .lane-name") == ["late", "early"]
    browser.press("backspace")
    assert state(browser, "time") == state(browser, "threads") == []


def status(browser):
    browser.find(".calls[aria-busy=false]")
    return browser.text(".calls-status")


def call_at(browser, x, level):
    return tooltip(browser, CALLS, (x, ROW_HEIGHT * level + 11))


def moments(dprof, trace, text, *options):
    """When the lines of `replay` that hold the text begin, in ns."""
    lines = dprof.run("replay", "-i", trace, "--timestamps", *options).out.splitlines()
    return [int(line.split()[0].replace(".", "")) for line in lines if text in line]


def test_thousands_of_threads_stay_compact(browser, module_dprof, programs):
    trace = record(module_dprof, programs, "crowd", "ticks.c", TRACED, 0, WORKERS, 1)
    with Served(module_dprof, "-i", trace) as served:
        browser.open(served.url, "view=calls").find(".timeline-total", "all threads")
        assert browser.find(".timeline").rect["height"] < 180
        assert lane_names(browser)[:2] == ["worker2000", "worker1999"]
        browser.press("l", "end", "up", "up", "up", "up", "enter")
        chosen, = browser.texts(".chosen .lane-name")
        browser.wait(lambda: browser.texts(".calls-labels .lane-name") == [chosen])
        assert status(browser).startswith(f"{chosen.removeprefix('worker')} calls in")


def test_calls_show_their_values(browser, module_dprof, few, address):
    start, end = moments(module_dprof, few, 'region "resting"')
    browser.open(address(few), f"view=calls&time={start}-{end}")
    assert "merged" not in status(browser)
    # On a busy machine, the tracer's stops may take up more of the region than the sleep does.
    asleep = moments(module_dprof, few, "clock_nanosleep(")[0] + 25e6
    share = (asleep - start) / (end - start)
    region, nap, syscall = (call_at(browser, share, level) for level in range(3))
    assert (region["title"], region["kind"]) == ("resting", "region")
    assert region["start"] == f"{start / 1e9:.9f} s"
    milliseconds = float(region["duration"].removesuffix(" ms"))
    assert milliseconds == pytest.approx((end - start) / 1e6, rel=0.01)
    assert (nap["title"], nap["arguments"], nap["result"]) == ("nap", 'ms=50, why="<i>tired"', "51")
    assert (syscall["title"], syscall["kind"]) == ("clock_nanosleep", "system call")
    assert syscall["result"] == "0"
    assert {"program", "region", "system call"} <= set(browser.texts(".calls .legend > span"))


def test_a_lane_is_as_tall_as_the_calls_in_sight(dprof, browser):
    deep = " ".join(["10 >deep"] * 60 + ["10 <"] * 60)
    open_made_up(dprof, browser, [
        "unsampled", "tracing 0 0", f"calls 1000 7 7 app 0 >main {deep} 900000 <",
        "calls 2000 7 8 worker 0 >work 900000 <"], "view=calls")
    status(browser)
    assert browser.texts(".calls-labels .lane-name") == ["app"]
    browser.press("+")
    browser.wait(lambda: browser.texts(".calls-labels .lane-name") == ["app", "worker"])
    browser.press("0")
    browser.wait(lambda: browser.texts(".calls-labels .lane-name") == ["app"])


def test_calls_follow_the_range_the_threads_and_the_search(browser, module_dprof, few, address):
    ticks = moments(module_dprof, few, "tick(")
    browser.open(address(few), f"view=calls&metric=calls&time={ticks[0]}-{ticks[-1] + 1}")
    assert status(browser).startswith("6 calls in")
    assert browser.texts(".calls-labels .lane-name")[1:] == ["worker1", "worker2"]
    browser.click(".timeline-clear")
    browser.press("/")
    browser.type("descend")
    browser.wait(lambda: status(browser).endswith("· 2 found"))
    browser.click(".timeline-labels .lane-name", text="worker2")
    browser.wait(lambda: re.fullmatch("2 calls in .* · 0 found", status(browser)))


def test_calls_say_that_patterns_do_not_apply(browser, module_dprof, few):
    start, end = moments(module_dprof, few, 'region "resting"')
    browser.open(module_dprof.folder / "few.html", f"view=calls&time={start}-{end}")
    assert "do not apply" not in status(browser)
    browser.click(CALLS, (0.5, ROW_HEIGHT + 11), button="right")
    browser.click("button", text="Hide")
    browser.wait(lambda: "do not apply" in status(browser))


def test_calls_zoom_and_pan(dprof, browser):
    lines = ["unsampled", "tracing 0 0", "calls 1000 7 7 app 0 >main 60000000 <"]
    open_made_up(dprof, browser, lines, "view=calls&time=0-48000000")

    def assert_window(start_ms, end_ms):
        # The wheel's event may come late, and the URL is rewritten at a pace of its own.
        wanted = pytest.approx([start_ms * 1e6, end_ms * 1e6], abs=1e5)
        browser.wait(lambda: state(browser, "window") == wanted, f"the window {wanted}")
        status(browser)

    status(browser)
    browser.wheel(CALLS, -100, (0.25, 5), holding=["ctrl"])
    assert_window(6, 30)
    browser.drag(CALLS, (0.75, 5), (0.25, 5))
    assert_window(18, 42)
    browser.press("+", "left")
    assert_window(21.6, 33.6)
    browser.drag(CALLS, (0.95, 5), (0.05, 5))
    browser.drag(CALLS, (0.95, 5), (0.05, 5))
    assert_window(36, 48)
    browser.press("0")
    assert not state(browser, "window")
    browser.back()
    browser.find(".timeline-window")
    browser.click(".calls button", text="Use as range")
    assert state(browser, "time") == [36_000_000, 48_000_000]


def test_a_file_says_what_it_merged_and_left_out(browser, module_dprof, many):
    page = module_dprof.folder / "many.html"
    assert page.stat().st_size < 2 << 20
    browser.open(page, "view=calls&search=tick")
    shown = 2 + TICKS + MOST_LEVELS
    assert re.match(rf"{shown:,} calls in .* at least .* merged .* dprof serve shows each · "
                    rf"{DEPTH - MOST_LEVELS} are left out", status(browser))
    middle, = moments(module_dprof, many, f"tick(i={TICKS // 2})")
    browser.open(page, f"view=calls&window={middle - 50}-{middle + 50}")
    status(browser)
    assert re.fullmatch(r"\d+ calls.*, merged|tick", call_at(browser, 0.5, 0)["title"])


def test_a_server_gives_each_call_on_zooming_in(browser, module_dprof, many):
    number = TICKS // 2
    start, = moments(module_dprof, many, f"tick(i={number})")
    with Served(module_dprof, "-i", many) as served:
        browser.open(served.url, f"view=calls&window={start - 200}-{start + 200}")
        assert "merged" not in status(browser)
        call = call_at(browser, 0.501, 0)
        assert (call["arguments"], call["result"]) == (f"i={number}", str(2 * number))


def test_the_answer_is_bounded_and_keeps_to_the_command_line(module_dprof, many, handover):
    def facts(served, **parameters):
        return json.loads(served.data("calls", **parameters).split(b"\0")[0])

    with Served(module_dprof, "-i", many) as served:
        assert facts(served)["boxCount"] <= MOST_BOXES
        assert facts(served, threads="999")["boxCount"] == 0
        for bad in {"range": "5ns-5ns"}, {"range": "x"}, {"threads": "-1"}:
            served.data("calls", 400, **bad)
    selection = "--ignore=tick", "--hide=descend", "--time=1us-"
    with Served(module_dprof, "-i", many, *selection) as served:
        assert facts(served)["boxCount"] < 1000 and not facts(served)["grain"]
        served.data("calls", 400, range="0ns-1000ns")
    with Served(module_dprof, "-i", handover) as served:
        assert b"record with --calls" in served.data("calls", 404)
