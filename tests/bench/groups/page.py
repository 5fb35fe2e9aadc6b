"""The page of `flame -o FILE.html` on a million tree nodes, in headless Chromium."""
import sys
from pathlib import Path
from statistics import median

import flamegraph
import process
from process import Failure
from table import Table, mebibytes, seconds

sys.path.append(str(Path(__file__).parents[2] / "e2e"))
from browser import start_browser  # noqa: E402

TITLE = "The page on a million tree nodes"
NODES = 1_000_000
UNMERGED_NODES = 1_100_000  # call sites of one function merge
FIRST_PICTURE_S, ZOOM_S = 1, 0.05
CANVAS = ".flame canvas"
PLACES = [0.1, 0.3, 0.5, 0.7, 0.9]  # across the width
ROWS = [50, 70, 90]  # pixels from the top
STEPS_DOWN = 4

# Runs before the page's own script. A timer that is set in a frame fires once that is drawn.
STOPWATCH = """
const drawn = (start) => new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000))));
window.firstPicture = new Promise((done) => new PerformanceObserver((marks) => {
    if (marks.getEntriesByName("first-picture").length) done(drawn(0));
}).observe({ type: "mark" }));
for (const type of ["click", "keydown"])
    addEventListener(type, (event) => (window.lastInput = drawn(event.timeStamp)), true);
"""


def write(path, command):
    with open(path, "wb") as file:
        process.run(command, stdout=file)
    return path


def zoom_times(browser):
    """Of each click and key that changed the zoom."""
    times = []

    def timed(action, *arguments):
        before = browser.url
        action(*arguments)
        if browser.url != before:
            times.append(browser.run("return window.lastInput"))

    for place in PLACES:
        for row in ROWS:
            timed(browser.click, CANVAS, (place, row))
        timed(browser.press, "0")
    for _ in range(STEPS_DOWN):  # to the widest frames, whose zooms show the most
        browser.press("down")
        timed(browser.press, "enter")
    timed(browser.press, "0")
    if len(times) <= STEPS_DOWN:
        raise Failure("the page did not zoom")
    return times


def time_page(bench, table, page):
    """Returns the number of nodes."""
    with start_browser() as browser:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                                       {"source": f"{{{STOPWATCH}}}"})
        for workload, fragment in ("top down", ""), ("inverted", "inverted=1"):
            first, zooms = [], []
            for _ in range(bench.runs):
                first.append(browser.open(page, fragment).run("return window.firstPicture"))
                zooms.append(zoom_times(browser))
            slowest = max(map(median, zip(*zooms)))
            for label, time, target in [("first picture", median(first), FIRST_PICTURE_S),
                                        (f"the slowest of {len(zooms[0])} zooms", slowest, ZOOM_S)]:
                table.add(label, workload, "", seconds(time), "", f"{seconds(target)} or less",
                          time <= target)
        if errors := browser.take_errors():
            raise Failure(f"the page failed: {errors[0]}")
        return browser.run("return loadProfile().then(({ tree }) => tree.count)")


def measure(bench):
    folder = bench.new_folder()
    trace = write(folder / "trace.data", [bench.tools / "make-trace", UNMERGED_NODES])
    page = folder / "page.html"
    writing = process.run([bench.dprof, "flame", "-i", trace, "-o", page])
    table = Table(columns=("flamegraph.pl", "dprof"))
    nodes = time_page(bench, table, page)

    folded = write(folder / "folded", [bench.dprof, "export", "-i", trace, "--format", "folded",
                                       "--metric", "samples"])
    svg = write(folder / "all.svg", flamegraph.command("--minwidth", 0, folded))
    with open(svg, "rb") as lines:
        frames = sum(b"<title>" in line for line in lines)
    if not NODES <= nodes == frames:
        raise Failure(f"the page has {nodes:,} nodes, and the SVG {frames:,} frames")
    workload = f"{nodes:,} frames"
    table.add_ratio("the file", workload, svg.stat().st_size, page.stat().st_size, mebibytes, 5)
    table.add("writing the file", workload, "", seconds(writing.seconds))
    svg.unlink()
    return table
