"""Choosing the moment: a delay, pauses by signal, a size limit and the flight recorder."""
import re
import signal

import pytest

from harness import require
from phases import Phases
from recording import wait_until


def snapshot(dprof, target, *label):
    dprof.run("snapshot", target.pid, *label)
    return dprof.info()


def wait_until_dropped(dprof, target):
    """Until all that has happened so far has left the flight recorder."""
    info = snapshot(dprof, target)
    so_far = info["dropped_ns"] + info["duration_ns"]
    wait_until(lambda: snapshot(dprof, target)["dropped_ns"] > so_far)


def toggle(dprof, target, number):
    target.process.send_signal(number)
    snapshot(dprof, target)  # which is answered no sooner than the signal is taken
    snapshot(dprof, target)


def test_a_delay_longer_than_the_run(dprof, programs):
    target = Phases(dprof, programs, "--delay", "1h")
    target.do("a 50")
    assert "give a shorter --delay" in target.finish().err
    info = dprof.info()
    assert (info["samples"], info["paused_ns"]) == (0, info["duration_ns"])


def test_the_duration_follows_the_delay(dprof, programs):
    target = Phases(dprof, programs, "--delay", "300ms", "--duration", "500ms")
    target.do("a 1000")
    target.finish()
    info = dprof.info()
    assert info["paused_ns"] >= 300e6 and info["duration_ns"] >= 800e6 and info["samples"]
    assert dprof.folded("--time", "-299ms").total() == 0


@pytest.mark.parametrize("name, number", [("USR2", signal.SIGUSR2),
                                          ("sigrtmin+3", signal.SIGRTMIN + 3)])
def test_a_signal_resumes_and_pauses(dprof, programs, name, number):
    target = Phases(dprof, programs, "--paused", "--pause-signal", name, "--heap=1")
    for work in ["a 100", "k 1", None, "b 100", "k 20", None, "a 100", "k 300"]:
        target.do(work) if work else toggle(dprof, target, number)
    target.finish()  # either signal would have killed it
    names = dprof.folded().names()
    assert "second" in names and "first" not in names
    assert dprof.folded("--metric", "alloc-count").value("**;keep") == 20


def test_a_delay_holds_for_a_running_process(dprof, programs):
    target = Phases(dprof, programs)
    recorder = dprof.start("record", "-p", target.pid, "--delay", "1h", "--pause-signal", "USR1")
    wait_until((dprof.folder / "dprof.data").exists)
    target.do("a 300")
    recorder.send_signal(signal.SIGUSR1)
    snapshot(dprof, target)
    snapshot(dprof, target)
    target.do("b 100")
    target.finish()
    dprof.finish(recorder)
    names = dprof.folded().names()
    assert "second" in names and "first" not in names


def test_the_kernel_takes_no_samples_during_a_pause(dprof, programs):
    target = Phases(dprof, programs, "--pause-signal", "USR1", "-F", "5000")
    toggle(dprof, target, signal.SIGUSR1)
    # With nobody to empty them, the rings would overflow.
    target.process.send_signal(signal.SIGSTOP)
    target.do("a 400")
    target.process.send_signal(signal.SIGCONT)
    target.finish()
    assert dprof.info()["lost"] == 0


@pytest.mark.parametrize("size", [64 << 10, 1 << 20])
def test_the_trace_ends_within_its_size(dprof, programs, size):
    target = Phases(dprof, programs, "--calls", "--max-size", size, flags=["-O0"])
    target.do("c 10000000")
    assert "size limit" in target.finish().err
    assert size / 2 < (dprof.folder / "dprof.data").stat().st_size <= size
    dprof.run_program(require("zstd"), "-tq", "dprof.data")
    assert dprof.info()["complete"]
    assert "size limit" in dprof.run("info").out
    assert dprof.folded("--metric", "calls").value("**;main;tiny")


def test_only_the_last_stretch_is_kept(dprof, programs):
    target = Phases(dprof, programs, "--last", "1s", "--heap=1", "--wall")
    target.do("k 10")
    target.do("a 300")
    assert list(dprof.folder.iterdir()) == []
    assert snapshot(dprof, target)["complete"]
    wait_until_dropped(dprof, target)
    target.do("k 5")
    target.do("b 100")
    target.start("x")
    said = target.finish(128 + signal.SIGSEGV).err
    assert "holds only the last" in said and "at the peak, in the whole run" in said
    assert sorted(path.name for path in dprof.folder.iterdir()) == ["dprof.data", "dprof.data.old"]
    info = dprof.info()
    assert info["complete"] and info["duration_ns"] >= 1e9 and info["user_ns"] < 300e6
    assert "holds only the last" in dprof.run("info").out
    samples, seconds = re.search(r"([\d,]+) samples in ([\d.]+) s,", said).groups()
    assert samples == f"{info['samples']:,}"
    assert float(seconds) == pytest.approx(info["duration_ns"] / 1e9, rel=0.01)
    assert dprof.folded("--metric", "wall").total() == pytest.approx(info["duration_ns"], rel=0.2)
    stacks = dprof.folded("--metric", "cpu")
    assert "second" in stacks.names() and "first" not in stacks.names()
    assert dprof.folded("--metric", "cpu", "--time", f"-{info['duration_ns']}ns") == stacks
    assert dprof.folded("--metric", "live-count").value("**;keep") == 15
    assert dprof.folded("--metric", "alloc-count").value("**;keep") == 5


def test_a_late_stretch_knows_open_calls_and_what_was_traced(dprof, programs):
    def traced():
        return [line for line in dprof.run("info").out.splitlines() if "left out" in line]

    target = Phases(dprof, programs, "--last", "1s", "--calls", flags=["-O0"])
    target.do("c 100")
    snapshot(dprof, target)
    at_first = traced()
    wait_until_dropped(dprof, target)
    target.do("c 7")
    said = target.finish().err
    assert int(re.search(r"(\d+) calls in", said)[1]) < 100
    assert traced() == at_first != []
    assert dprof.folded("--metric", "calls").value("**;main;tiny") == 7
    assert dprof.folded("--metric", "time").total() <= dprof.info()["duration_ns"]
    assert dprof.run("replay").out.count("tiny") >= 1


def test_a_late_stretch_without_system_calls_knows_that_they_were_recorded(dprof, programs):
    target = Phases(dprof, programs, "--last", "1s", "--syscalls=getpid")
    wait_until_dropped(dprof, target)
    assert "0 system calls" in target.finish().err
    assert dprof.folded("--metric", "syscalls").total() == 0


def test_a_late_stretch_knows_that_it_is_paused(dprof, programs):
    target = Phases(dprof, programs, "--last", "1s", "--paused")
    wait_until_dropped(dprof, target)
    target.finish()
    info = dprof.info()
    assert info["paused_ns"] == info["duration_ns"]


def test_the_stretch_is_bounded_in_size(dprof, programs):
    target = Phases(dprof, programs, "--last", "1h", "--max-size", "2M", "--calls", flags=["-O0"])
    target.do("c 10000000")
    target.do("k 1")
    target.finish()
    assert 1 << 20 < (dprof.folder / "dprof.data").stat().st_size <= 2 << 20
    assert dprof.info()["dropped_ns"]
    assert dprof.folded("--metric", "calls").value("**;main;keep") == 1


def test_the_program_can_ask_for_the_stretch(dprof, programs):
    target = Phases(dprof, programs, "--last", "1m")
    target.do("a 50")
    target.do("s")
    wait_until((dprof.folder / "dprof.data").exists)
    assert "first" in dprof.folded("--time", "-own").names()
    target.finish()


def test_a_pipe_gets_the_stretch_once(dprof):
    trace = dprof.record("--last", "1m", "-o", "-", "true").stdout
    assert dprof.info("-i", "-", input=trace)["complete"]


def test_a_snapshot_that_cannot_be_written_costs_nothing(dprof, programs):
    target = Phases(dprof, programs, "--last", "1m")
    target.do("a 50")
    dprof.folder.chmod(0o555)
    assert "cannot write" in dprof.error("snapshot", target.pid)
    dprof.folder.chmod(0o755)
    snapshot(dprof, target)
    target.process.kill()
    assert "first" in dprof.folded().names()


@pytest.mark.parametrize("options, cause", [
    ("--pause-signal INT", "give USR1"),
    ("--pause-signal RTMIN+99", "not a whole number"),
    ("--max-size 1K", "at least 64K"),
    ("--last 10ms", "at least 1s"),
    ("--paused --delay 1s", "leave one out"),
    ("--last 1s -o absent/trace", "cannot write"),
])
def test_errors(dprof, options, cause):
    assert cause in dprof.error("record", *options.split(), "true", status=125)
