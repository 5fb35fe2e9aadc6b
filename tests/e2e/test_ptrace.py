"""Recording where perf_event_open is forbidden."""
import errno
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest

from cases import Case
from harness import TIMEOUT_S, require_machine

CASES = [Case(source) for source in (
    "stacks/alternate_stack.c", "stacks/dlopen_same_address.c", "stacks/fork_exec.c",
    "stacks/static_glibc.c", "deep/huge_frame.c", "deep/very_deep.c")]
BUSY = "echo $$; while :; do :; done"


@pytest.fixture
def confined(dprof, programs):
    """The start of a command line that records under a filter like Docker's."""
    return [programs.build("forbid_perf.c"), errno.EPERM, dprof.binary, "record"]


@pytest.fixture
def undisturbed(programs):
    return programs.build("undisturbed.c")


def status_of(pid, field):
    return re.search(rf"^{field}:\t(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def await_true(condition):
    end = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_whole_stacks(dprof, programs, confined, case):
    case.build(dprof, programs)
    case.shell(dprof, programs, f"{shlex.join(map(str, confined))} -F 999 {case.command}")
    case.check(dprof)


def test_time_spent_waiting_for_a_cpu_draws_no_samples(dprof, programs, confined):
    dprof.run_program(*confined, "--no-inherit", "-F", 999, programs.build("bursty_server.c"))
    stacks = dprof.folded()
    assert stacks.value("**;work;**") > 0.6 * stacks.value("**")


def test_the_command_keeps_its_scheduling(dprof, confined):
    command = ["sh", "-c", "grep -s slice /proc/self/sched; nice"]
    assert dprof.run_program(*confined, *command).out == dprof.run_program(*command).out


def test_the_fallback_is_told_and_the_status_kept(dprof, confined):
    result = dprof.run_program(*confined, "sh", "-c", "exit 7", status=7)
    assert result.err.startswith("dprof: using ptrace, because a seccomp filter forbids")
    assert dprof.info()["sampler"] == "ptrace"
    dprof.run_program(*confined, "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
    dprof.run_program(*confined, "no-such-command", status=127)


def test_events_need_perf(dprof):
    assert "leave out -e" in dprof.error("record", "--sampler", "ptrace", "-e", "page-faults",
                                         "true", status=125)


def test_tracepoints_need_perf(dprof):
    assert "leave out --syscall-tracer" in dprof.error(
        "record", "--sampler", "ptrace", "--syscalls", "--syscall-tracer", "tracepoints", "true",
        status=125)


def test_a_second_tracer_is_named(dprof, confined):
    # LeakSanitizer needs ptrace itself.
    result = dprof.run_program(*confined, "-q", "-o", "outer", dprof.binary, "record", "touch",
                               "ran", status=125, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert "traced already" in result.err and not (dprof.folder / "ran").exists()


def test_waits_end_as_they_would(dprof, confined, undisturbed):
    assert dprof.run_program(*confined, "-F", 5000, undisturbed, "waits").out == (
        "ignored: 0, early 0\ntimed out: 1\nfailures: 0\nhandled: 1\n")


@pytest.mark.parametrize("flags", [[], ["--seccomp"]], ids=str)
def test_system_calls_are_recorded(dprof, confined, flags):
    result = dprof.run_program(*confined, "--syscalls=write", *flags, "sh", "-c",
                               "echo a; /bin/echo b; echo c")
    assert result.out == "a\nb\nc\n"
    assert dprof.folded("--metric", "syscalls").value("**") == 3


def test_no_call_fails_as_the_threads_are_let_go(dprof, confined, undisturbed):
    for _ in range(3):
        assert dprof.run_program(*confined, "--syscalls", "--duration", "150ms", undisturbed,
                                 "polls").out == "failures: 0\n"


def test_no_call_fails_as_an_attached_recorder_ends(dprof, confined, undisturbed):
    require_machine("x86_64", "elsewhere, attaching can fail a wait that is just beginning")
    for _ in range(3):
        target = dprof.start_program(undisturbed, "polls")
        # It may have ended already, or Yama may forbid attaching.
        dprof.run_program(*confined, "--syscalls", "--duration", "100ms", "-p", target.pid,
                          status=None)
        assert dprof.finish(target).out == "failures: 0\n"


def test_a_connection_times_out_as_it_would(dprof, confined, undisturbed):
    alone = dprof.run_program(undisturbed, "connects").out
    assert dprof.run_program(*confined, undisturbed, "connects").out == alone


@pytest.mark.parametrize("kills", [False, True])
def test_no_signal_is_lost(dprof, confined, undisturbed, kills):
    recorder = dprof.start_program(*confined, undisturbed, "signals")
    assert recorder.stdout.readline() == b"ready\n"
    if kills:
        time.sleep(0.05)
        recorder.kill()
    assert dprof.finish(recorder, None).out == "lost: 0\n"


def test_a_storm_of_threads_and_an_exec_from_one(dprof, confined, undisturbed):
    assert dprof.run_program(*confined, "-F", 999, undisturbed, "storm").out == "done\n"
    assert dprof.folded().value("**;spin;**")


def test_stop_and_continue(dprof, confined):
    recorder = dprof.start_program(*confined, "sh", "-c", "echo $$; kill -STOP $$; echo on")
    pid = int(recorder.stdout.readline())
    time.sleep(0.2)
    await_true(lambda: status_of(pid, "State") in "tT")
    os.kill(pid, signal.SIGCONT)
    assert dprof.finish(recorder).out == "on\n"


def test_ctrl_z_stops_the_whole_job(dprof, confined):
    recorder = dprof.start_program(*confined, "sh", "-c", BUSY, start_new_session=False,
                                   process_group=0)
    pid = int(recorder.stdout.readline())
    os.killpg(recorder.pid, signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(recorder.pid, os.WUNTRACED)[1])
    assert status_of(pid, "State") in "tT"
    os.killpg(recorder.pid, signal.SIGCONT)
    await_true(lambda: status_of(pid, "State") == "R")
    recorder.terminate()
    dprof.finish(recorder, 128 + signal.SIGTERM)


def test_the_command_is_let_go_after_the_duration(dprof, confined):
    recorder = dprof.start_program(*confined, "--duration", "100ms", "sh", "-c", BUSY)
    pid = int(recorder.stdout.readline())
    await_true(lambda: status_of(pid, "TracerPid") == "0")
    recorder.terminate()
    dprof.finish(recorder, 128 + signal.SIGTERM)


def test_attaching(dprof, confined):
    target = dprof.start_program("sh", "-c", BUSY)
    target.stdout.readline()
    result = dprof.run_program(*confined, "-p", target.pid, "--duration", "300ms", status=None)
    if "ptrace_scope" in result.err:
        pytest.skip("Yama forbids attaching")
    result.check(0)
    assert dprof.info()["samples"] and status_of(target.pid, "TracerPid") == "0"


def test_heap_and_calls(dprof, confined, undisturbed):
    dprof.run_program(*confined, "--heap=1", "--calls", "sh", "-c", f"{undisturbed} storm; true")
    assert dprof.folded("--metric", "calls").value("**;pthread_join") == 500
    assert dprof.folded("--metric", "alloc-count").value("**;main;**")


def test_system_calls(dprof, confined):
    dprof.run_program(*confined, "--syscalls=write", "sh", "-c", "echo a; echo b; echo c")
    assert dprof.folded("--metric", "syscalls").value("**") == 3
    assert "tracepoints need perf events" in dprof.error(
        "record", "--sampler", "ptrace", "--syscall-tracer", "tracepoints", "true", status=125)


def test_a_snapshot_has_a_wait_that_goes_on(dprof, confined):
    recorder = dprof.start_program(*confined, "--wall", "--last", "1h", "sh", "-c",
                                   "echo $$; exec sleep 600")
    pid = int(recorder.stdout.readline())
    await_true(lambda: status_of(pid, "Name") == "sleep" and status_of(pid, "State") == "S")
    time.sleep(0.3)
    dprof.run("snapshot", pid)
    assert dprof.folded("--metric", "off-cpu").value("**") > 100_000_000
    recorder.terminate()
    dprof.finish(recorder, 128 + signal.SIGTERM)


def test_a_filter_that_kills_gets_the_fallback_or_an_error(dprof, programs):
    forbid = programs.build("forbid_call.c")
    record = forbid, "perf", "kill", dprof.binary, "record"
    assert "ptrace" in dprof.run_program(*record, programs.build("shares.c")).err
    dprof.folded().assert_share("**;main;early;**", 10)
    refused = dprof.run_program(*record, "-e", "page-faults", "true", status=125)
    assert "SystemCallFilter=perf_event_open" in refused.err
