"""The live browser, in a real terminal, on a process that does one thing after another."""
import contextlib
import errno
import os
import signal
from pathlib import Path

import pytest

from phases import Phases
from recording import wait_until
from test_tui import Browser, watched


@pytest.fixture
def target(dprof, programs):
    return Phases(dprof, programs)


def top(dprof, target, options=""):
    browser = Browser(dprof, watched(f"dprof top -p {target.pid} {options}"), columns=100)
    browser.shows("[live")
    return browser


def freeze_on_first(browser, work):
    """A short stretch soon forgets, so the work goes on until a picture of it has been frozen."""
    browser.until(lambda screen: "first" in screen or work())
    browser.keys("z").until(lambda screen: "[frozen" in screen or work())


def processes_of(dprof, target):
    """The ids of the browser and of its recorder, which leads a group."""
    command = f"{dprof.binary}\0top\0-p\0{target.pid}\0".encode()
    leads = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/cmdline").read_bytes().startswith(command):
                leads[pid] = os.getpgid(pid) == pid
    return sorted(leads, key=leads.get)


def test_it_follows_the_process_to_its_end(dprof, target):
    browser = top(dprof, target, "--last 1s")
    browser.until(lambda screen: "first" in screen or target.do("a 50"))
    browser.until(lambda screen: "first" not in screen)
    target.start("b 200")
    target.finish()
    browser.shows("[ended", "second", "the process has ended")
    browser.keys("q").has_restored_terminal(0)
    assert processes_of(dprof, target) == []
    assert not list(dprof.folder.glob("*.data*"))


def test_it_uses_ptrace_where_perf_events_are_forbidden(dprof, programs, target):
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() and yama.exists() and int(yama.read_text()):
        pytest.skip("Yama forbids attaching")
    launcher = f"{programs.build('forbid_perf.c')} {errno.EPERM} {dprof.binary}"
    browser = Browser(dprof, watched(f"{launcher} top -p {target.pid}"), columns=100)
    browser.shows("[live")
    target.do("a 200")
    browser.shows("first")
    browser.keys("q").has_restored_terminal(0)
    assert "TracerPid:\t0" in Path(f"/proc/{target.pid}/status").read_text()
    target.finish()


def test_the_place_is_kept(dprof, target):
    browser = top(dprof, target, "--last 1h")
    target.do("a 100")
    browser.shows("first")
    browser.keys("/ f i r s t Enter Escape").is_on("first")
    target.do("b 400")  # which goes above it
    browser.shows("second")
    browser.is_on("first")
    browser.keys("3").shows("Self Function")
    browser.until(lambda screen: "second" in screen.splitlines()[3])
    browser.keys("Home").is_on("second")
    browser.keys("Down").is_on("first")
    target.do("a 800")
    browser.until(lambda screen: "first" in screen.splitlines()[3])
    browser.is_on("first")
    browser.keys("1").shows("then its callees", "second")
    browser.keys("Home Left").until(lambda screen: "second" not in screen)
    target.finish()
    assert "main" not in browser.shows("[ended")


def test_a_frozen_picture_is_the_one_that_is_saved(dprof, target):
    browser = top(dprof, target, "--last 1h")
    target.do("a 100")
    browser.shows("first")
    browser.keys("z").shows("[frozen")
    target.do("b 100")
    target.finish()
    browser.keys("S n o / x Enter").shows("cannot write no/x")
    browser.keys("S Enter").shows("saved dprof.data")
    names = dprof.folded().names()
    assert "first" in names and "second" not in names and dprof.info()["complete"]
    browser.keys("z").shows("[ended", "second")


def test_the_picture_freezes_when_its_range_has_left_the_stretch(dprof, target):
    browser = top(dprof, target, "--last 3s")

    def work():
        dprof.run("snapshot", target.pid, "mark")
        target.do("a 100")

    freeze_on_first(browser, work)
    browser.keys("t m a r k - Enter z").shows("[frozen", "the range has left")
    browser.keys("t Enter z").shows("[live")
    browser.keys("q").has_restored_terminal(0)


def test_code_stays_when_its_function_has_gone(dprof, target):
    browser = top(dprof, target, "--last 2s")
    freeze_on_first(browser, lambda: target.do("a 50"))
    browser.keys("/ f i r s t Enter a z").shows("[held", "BUSY(ms)")


def test_wall_time_shows_a_waiting_process(dprof, target):
    top(dprof, target, "--wall --last 1s").shows("wall:", "main", "read")


@pytest.mark.parametrize("victim", [0, 1], ids=["browser", "recorder"])
def test_the_process_outlives_either_half(dprof, target, victim):
    browser = top(dprof, target)
    os.kill(processes_of(dprof, target)[victim], signal.SIGKILL)
    if victim:
        browser.shows("the recorder was killed")
        browser.keys("q").has_restored_terminal(0)
    wait_until(lambda: not processes_of(dprof, target))
    target.do("a 1")
    target.finish()


def test_errors(dprof, target):
    assert "-p PID" in dprof.error("top", status=2)
    assert "needs a terminal" in dprof.error("top", "-p", target.pid)
    browser = Browser(dprof, watched(f"dprof top -p {2**31 - 1}"), columns=200)
    browser.has_restored_terminal(1)
    browser.shows(f"process {2**31 - 1}")
