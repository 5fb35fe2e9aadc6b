"""--wall: each thread's time, on the CPU and off it."""
import gzip
import re
import signal
import subprocess
import time

import pytest

from cases import Case
from harness import IS_ROOT, require_sampling

SECOND = 10**9
KINDS = {"sleeper": "[sleeping]", "locker": "[waiting on a lock]", "reader": "[waiting for I/O]",
         "poller": "[waiting for events]", "parent": "[waiting for a child]"}


def waits(programs):
    return programs.build("waits.c", "-pthread")


def start_server(dprof, programs, *arguments):
    require_sampling()
    server = dprof.start_program(waits(programs), *arguments, stdin=subprocess.PIPE)
    assert server.stdout.readline() == b"ready\n"
    return server


def wait_until_recorded(dprof, pattern, least):
    for _ in range(300):
        if dprof.run("report", status=None).status == 0 and dprof.folded().value(pattern) >= least:
            return
        time.sleep(0.05)
    pytest.fail(f"{pattern} was not recorded")


@pytest.mark.parametrize("case", Case.all_in("wall"), ids=str)
def test_case(dprof, programs, case):
    case.build(dprof, programs)
    for tries_left in (2, 1, 0):
        result = case.record_built(dprof, programs, "--wall")
        assert "EINTR" not in result.out or result.out == "0 EINTR, 0 early\n"
        try:
            return case.check(dprof)
        except AssertionError:
            if tries_left:
                continue
            if dprof.folded().share("**;[waiting for a CPU]") > 2:
                pytest.skip("the machine is too busy for the program's shares to hold")
            raise


@pytest.fixture(scope="module")
def lifetimes(module_dprof, programs):
    lines = module_dprof.record("--wall", "--", waits(programs)).out.splitlines()
    return {name: (tid, int(lived)) for name, tid, lived in map(str.split, lines)}


@pytest.mark.parametrize("role", KINDS)
def test_the_leaf_is_the_kind_of_wait(module_dprof, lifetimes, role):
    stacks = module_dprof.folded("--tid", lifetimes[role][0], "--comm", role)
    stacks.assert_share(f"**;act;{role};**;{KINDS[role]}", 80)


def test_wall_time_adds_up_to_each_lifetime(module_dprof, lifetimes):
    for name, (tid, lived) in lifetimes.items():
        stacks = module_dprof.folded("--tid", tid)
        # The thread cannot time its own wait for a first turn, or for its last.
        queued = stacks.value("**;[waiting for a CPU]")
        assert 0.98 * lived <= stacks.total() <= 1.02 * lived + queued, name


def test_short_waits_are_not_guessed(module_dprof, lifetimes):
    stacks = module_dprof.folded("--metric", "off-cpu", "--tid", lifetimes["flicker"][0])
    assert stacks.value("[stack not seen];[blocked]")
    assert stacks.value("**;flicker;**") == stacks.value("**;flicker;usleep;**")


def test_time_cuts_a_long_wait(module_dprof, lifetimes):
    stacks = module_dprof.folded("--tid", lifetimes["sleeper"][0], "--time", "400ms-500ms")
    assert stacks.total() == SECOND // 10
    assert " from 400 ms to 500 ms" in module_dprof.run("report", "--time", "400ms-500ms").out


@pytest.mark.parametrize("metric", ["wall", "off-cpu"])
def test_a_comparison_names_the_function_that_began_to_wait(dprof, programs, metric):
    program = programs.build("two_naps.c")
    dprof.record("--wall", "-o", "before", program, 300, 0)
    dprof.record("--wall", "-o", "after", program, 0, 300)
    shown = dprof.run("diff", "--metric", metric, "before", "after").out
    assert re.search(r"^ +0 +\d+ ms +\+\d+ ms.*\[sleeping\] +second_nap > usleep$", shown, re.M)
    assert re.search(r"^ +\d+ ms +0 +-\d+ ms.*\[sleeping\] +first_nap > usleep$", shown, re.M)
    assert "Waiting" not in dprof.run("diff", "--metric", metric, "after", "after").out


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_longest_waits_look_past_the_standard_library(dprof, programs, level):
    dprof.record("--wall", programs.build("two_locks.cpp", "-pthread", level))
    waiters = re.findall(r"\[waiting on a lock\] +(\S+) > \S*mutex_lock", dprof.run("report").out)
    assert waiters == ["use_db", "use_log"]


def test_only_go_gets_the_note_on_goroutines(dprof, programs):
    for case, is_go in [("stacks/go_plain.go", True), ("stacks/plain_o2.c", False)]:
        Case(case).record(dprof, programs, flags="--wall")
        assert ("goroutine" in dprof.run("report").out) == is_go


def test_views(module_dprof, lifetimes):
    report = module_dprof.run("report").out
    assert "wall: " in report
    assert any("[waiting for I/O]" in line and "reader > read" in line
               for line in report.splitlines())
    assert "off the CPU" in module_dprof.run("flame", "-o", "-").out
    profile = gzip.decompress(module_dprof.run("export-pprof", "-o", "-").stdout)
    assert b"\x04wall" in profile and b"\x07off-cpu" in profile and b"\x03cpu" not in profile
    cpu = module_dprof.folded("--metric", "samples")
    assert cpu.total() == module_dprof.info()["samples"]
    assert "[sleeping]" not in cpu.names()


def test_the_kernel_shows_short_waits_to_root(dprof, programs):
    if not IS_ROOT:
        pytest.skip("it takes root")
    dprof.record("--wall", "--", waits(programs), privileged=True)
    stacks = dprof.folded("--metric", "off-cpu", "--comm", "flicker", "--time", "-100ms",
                          privileged=True)
    stacks.assert_share("**;flicker;**", 80)


def test_attaching_finds_threads_that_never_run(dprof, programs):
    server = start_server(dprof, programs, "idle", 50)
    dprof.record("--wall", "-p", server.pid, "--duration", "1200ms")
    stacks = dprof.folded()
    stacks.assert_share("**;idler;locker;**;[waiting on a lock]", 90)
    assert stacks.total() == pytest.approx(51 * dprof.folded("--tid", server.pid).total(), rel=0.02)
    assert "--no-idle" in dprof.run("report").out
    assert dprof.folded("--no-idle") == dprof.folded("--tid", server.pid)


def test_a_killed_recorder_leaves_the_waits_so_far(dprof, programs):
    server = start_server(dprof, programs, "idle", 1)
    recorder = dprof.start("record", "--wall", "-p", server.pid)
    wait_until_recorded(dprof, "**;idler;**", SECOND // 2)
    recorder.kill()
    dprof.finish(recorder, status=-signal.SIGKILL)
    assert dprof.folded().value("**;idler;**") >= SECOND // 2
    dprof.finish(server)


def test_a_pause_does_not_count(dprof):
    dprof.record("--wall", "--delay", "400ms", "--", "sleep", "0.8")
    assert dprof.folded("--time", "-400ms").total() == 0
    dprof.folded().assert_share("**;[sleeping]", 50)


def test_lost_switches_are_marked(dprof, programs):
    server = start_server(dprof, programs, "switch")
    recorder = dprof.start("record", "--wall", "-p", server.pid)
    wait_until_recorded(dprof, "**", 1)
    recorder.send_signal(signal.SIGSTOP)
    time.sleep(1.5)
    recorder.send_signal(signal.SIGCONT)
    recorder.send_signal(signal.SIGINT)
    if "switches between threads were lost" not in dprof.finish(recorder).err:
        pytest.skip("the machine is too busy to fill the ring")
    assert dprof.folded().value("[stack not seen];[switches lost]")
    assert dprof.folded().total() == pytest.approx(3 * dprof.folded("--tid", server.pid).total(),
                                                   rel=0.02)


def test_a_trace_without_wall_time_names_the_flag(dprof):
    dprof.record("--", "true")
    assert "record with --wall" in dprof.error("report", "--metric", "off-cpu")
    assert "record with --wall" in dprof.error("report", "--no-idle")


def test_the_calls_of_a_32_bit_program_are_not_misread(dprof):
    (dprof.folder / "nap.s").write_text("""
        .globl _start
        _start: push $300000000; push $0
                mov $162, %eax; mov %esp, %ebx; xor %ecx, %ecx; int $0x80  # nanosleep
                mov $1, %eax; xor %ebx, %ebx; int $0x80""")
    if dprof.run_program("sh", "-c", "cc -m32 -nostdlib -static nap.s -o nap && ./nap",
                         status=None).status:
        pytest.skip("this machine runs no 32-bit x86 programs")
    dprof.record("--wall", "./nap")
    assert dprof.folded("--metric", "off-cpu").value("**;[blocked]") > SECOND / 5
