"""Targets that give the recorder more than it can do."""
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import ROOT, require
from scene import STATUS


def test_2000_threads(scene):
    scene.play("threads", 2000)


def test_10000_short_processes(scene):
    scene.play("processes", 10000)


def test_a_signal_storm(scene):
    scene.play("signals", 50000)


def test_the_highest_sampling_rate(scene):
    highest = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    scene.play("busy", 200000, flags=["-F", 1000 if scene.sources == "no-perf" else highest])


def test_a_target_without_memory(scene):
    scene.play("starved", 2000)
    assert not scene.dprof.folded("--metric", "alloc-count", **scene.user).value("**;ask_too_much")


def test_a_parallel_build(scene):
    dprof = scene.dprof
    shutil.copytree(ROOT / "lib/base", dprof.folder / "base",
                    ignore=shutil.ignore_patterns("[f-z]*.c"))
    (dprof.folder / "Makefile").write_text(
        "sum: $(patsubst base/%.c,%.o,$(wildcard base/*.c))\n\t@cat $^ | cksum; rm $^\n"
        "%.o: base/%.c\n\t@gcc -O1 -D_GNU_SOURCE -iquote . -c $< -o $@\n")
    build = [require("make"), "-j8"]
    result = dprof.record(*scene.flags, "--", *build, **scene.user)
    print(result.err)
    assert result.out == dprof.run_program(*build).out
    info = dprof.info(**scene.user)
    assert info["complete"]
    assert info["processes"] >= 3 * len(list(dprof.folder.glob("base/*.c")))


def do_round(recorder):
    recorder.stdin.write(b"\n")
    recorder.stdin.flush()
    assert recorder.stdout.readline() == b"ready\n"


def test_a_stopped_recorder(scene):
    if scene.sources in ("user", "no-perf"):
        pytest.skip("a target waits for its tracer; see the next test")
    recorder = scene.start("steered", 100000, stdin=subprocess.PIPE)
    assert recorder.stdout.readline() == b"ready\n"
    recorder.send_signal(signal.SIGSTOP)
    do_round(recorder)
    recorder.send_signal(signal.SIGCONT)
    do_round(recorder)
    result = scene.dprof.finish(recorder, STATUS)
    assert scene.alone("steered", 100000, input=b"\n\n").endswith("\n" + result.out)
    assert "were lost" in result.err
    scene.check(int(result.out.split()[0]), result.err)


def test_a_recorder_that_is_stopped_again_and_again(scene):
    recorder = scene.start("steered", 20000, stdin=subprocess.PIPE)
    assert recorder.stdout.readline() == b"ready\n"
    for pause in (0.01, 0.3, 1.5):
        recorder.stdin.write(b"\n")
        recorder.stdin.flush()
        for number, seconds in [(0, 0.02), (signal.SIGSTOP, pause), (signal.SIGCONT, 0)]:
            recorder.send_signal(number)
            time.sleep(seconds)
        assert recorder.stdout.readline() == b"ready\n"
    result = scene.dprof.finish(recorder, STATUS)
    assert scene.alone("steered", 20000, input=b"\n" * 3).endswith("\n" + result.out)
    scene.check(int(result.out.split()[0]), result.err)
