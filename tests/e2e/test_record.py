"""What record follows and samples, where it writes, and what the target keeps."""
import fcntl
import os
import pty
import re
import resource
import signal
import stat
import termios
from pathlib import Path

import pytest

from harness import IS_ROOT, TIMEOUT_S, read_until_hangup, require, require_sampling
from recording import TARGET_STATUS, Recording, wait_until
from tmux import Tmux

MS = 1_000_000
STATUS_LINE = rb"dprof: \d+ s, [\d,]+ samples?, 0 lost"
WITHOUT_CFI = ("-g0", "-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer")


def about(value):
    return pytest.approx(value, rel=0.5)


def record_work(dprof, programs, ms, *options):
    return dprof.record(*options, "--", programs.build("on_request.c"), input=b"%d\n" % ms,
                        status=TARGET_STATUS)


@pytest.fixture
def awkward(programs):
    return programs.build("awkward.c", "-fno-builtin")


@pytest.fixture(scope="module")
def family(module_dprof, programs):
    module_dprof.record(programs.build("family.c"))
    return module_dprof


@pytest.mark.parametrize("pattern", [
    "_start;**;in_constructor;**",
    "**;thread_main;in_thread;**",
    "_start;**;main;in_child;**",
    "_start;**;main;in_child_program;**",
    "_start;**;main;in_next_program;**",
])
def test_threads_and_children_are_followed_through_exec(family, pattern):
    stacks = family.folded("--no-inline")
    assert stacks.value(pattern) == about(100 * MS), stacks.summary()
    stacks.assert_share("[truncated];**", 0, 3)


def test_each_exec_is_a_new_process(family):
    info = family.info()
    assert (info["processes"], info["complete"], info["exit_status"]) == (4, True, 0)


def test_no_inherit_leaves_out_children_but_not_threads(dprof, programs):
    result = dprof.record("--no-inherit", programs.build("family.c"))
    places = {name for name in dprof.folded().names() if name.startswith("in_")}
    assert places == {"in_constructor", "in_thread", "in_next_program"}
    assert "left processes running" not in result.err


def test_the_dynamic_loader_is_sampled_with_whole_stacks(dprof):
    dprof.record("-e", "page-faults/period=1/", "true")
    modules = dprof.report("--metric=page-faults", "--by=module")["rows"]
    assert any(row["name"].startswith("ld-") and row["self"] >= 5 for row in modules)
    dprof.folded("--metric=page-faults").assert_share("[truncated];**", 0, 25)


@pytest.mark.parametrize("frequency", [199, 2000])
def test_the_frequency_sets_the_samples_and_not_the_time(dprof, programs, frequency):
    record_work(dprof, programs, 300, "-F", frequency)
    assert dprof.folded("--metric=samples").total() == about(0.3 * frequency)
    assert dprof.folded().total() == about(300 * MS)


def test_the_target_outlives_the_duration(dprof, programs):
    recording = Recording(dprof, programs, "--duration", "100ms")
    recording.wait_for_message("runs on")
    trace = (dprof.folder / "dprof.data").read_bytes()
    assert dprof.info()["complete"]
    recording.work(50)
    recording.finish()
    assert (dprof.folder / "dprof.data").read_bytes() == trace


def test_a_trace_is_a_private_zstd_file(dprof, programs):
    result = record_work(dprof, programs, 50, "-o", "my trace")
    assert "next: dprof report -i 'my trace'" in result.err
    assert os.listdir(dprof.folder) == ["my trace"]
    assert stat.S_IMODE((dprof.folder / "my trace").stat().st_mode) == 0o600
    dprof.run_program(require("zstd"), "-t", "my trace")
    assert f"{dprof.info('-i', 'my trace')['samples']} samples" in result.err


def test_the_trace_holds_no_environment(dprof, programs):
    dprof.record(programs.build("on_request.c"), input=b"50\n", status=TARGET_STATUS,
                 env={"TOKEN": "not-for-the-trace"})
    contents = dprof.run_program(require("zstd"), "-dc", "dprof.data").stdout
    assert b"on_request" in contents and b"not-for-the-trace" not in contents


def test_the_previous_trace_becomes_old(dprof):
    for word in ("first", "second", "third"):
        dprof.record("true", word)
    assert sorted(os.listdir(dprof.folder)) == ["dprof.data", "dprof.data.old"]
    assert dprof.info()["command"] == "true third"
    assert dprof.info("-i", "dprof.data.old")["command"] == "true second"


def test_a_trace_on_stdout_is_kept_apart_from_the_targets_output(dprof, programs):
    result = record_work(dprof, programs, 100, "-o", "-")
    assert "done\n" in result.err and not os.listdir(dprof.folder)
    assert dprof.info("-i", "-", input=result.stdout)["complete"]
    dprof.folded("-i", "-", input=result.stdout).assert_share("**;main;serve;**", 80)


def test_a_trace_is_not_written_to_a_terminal(dprof):
    assert "not for a terminal" in dprof.on_terminal("record", "-o", "-", "true", status=125).out


@pytest.mark.parametrize("period", [1, 10])
def test_page_faults_with_a_period_are_counted(dprof, awkward, period):
    dprof.record("-e", f"page-faults/period={period}/", awkward, "faults", 300, 10)
    counted = dprof.folded("--metric=page-faults").value("_start;**;main;in_faults;touch")
    # Each CPU counts towards its own next sample.
    slack = (period - 1) * os.cpu_count()
    assert 300 - period * dprof.info()["lost"] - slack <= counted <= 300 + slack


def test_page_faults_by_frequency_weigh_their_period(dprof, awkward):
    dprof.record("-e", "page-faults", awkward, "faults", 200_000, 200_000)
    assert dprof.folded("--metric=page-faults").value("**;in_faults;touch") == about(200_000)
    assert dprof.info()["samples"] < 50_000


def test_an_event_that_the_cpu_lacks_is_refused(dprof):
    require_sampling()
    # No CPU writes to its instruction cache.
    message = dprof.error("record", "-e", "L1-icache-stores", "true", status=125)
    assert "cannot sample L1-icache-stores" in message and "page-faults" in message


@pytest.mark.parametrize("place, pattern, least", [
    ("signal", "_start;**;main;in_signal;**;*raise;**;handler;**", 90),
    ("plt", "_start;**;main;in_plt;labs@plt", 1),
    ("vdso", "_start;**;main;in_vdso;*time", 10),
])
def test_stacks_are_whole_through(dprof, awkward, place, pattern, least):
    dprof.record("-F", 4000, awkward, place)
    stacks = dprof.folded()
    stacks.assert_share(pattern, least)
    stacks.assert_share(f"_start;**;main;in_{place};**", 97)
    if place == "vdso":
        assert "[vdso]" in [row["name"] for row in dprof.report("--by=module")["rows"]]


@pytest.mark.parametrize("flags", [(), WITHOUT_CFI, (*WITHOUT_CFI, "-O0"), ("-static",),
                                   ("-fno-asynchronous-unwind-tables",)], ids=" ".join)
def test_no_caller_is_skipped_however_the_code_was_built(dprof, programs, flags):
    dprof.record(programs.build("awkward.c", *flags), "deep", 3)
    dprof.folded().assert_share("_start;**;main;descend;descend;descend;in_leaf;leaf", 90)


def test_code_with_nothing_to_unwind_by_is_never_given_a_wrong_caller(dprof, programs):
    flags = ("-g0", "-fno-asynchronous-unwind-tables", "-fomit-frame-pointer")
    dprof.record(programs.build("awkward.c", *flags), "deep", 3)
    stacks = dprof.folded().matching("**;leaf")
    whole = stacks.value("_start;**;main;descend;descend;descend;in_leaf;leaf")
    assert whole + stacks.value("[truncated];**") == stacks.total() > 0, stacks.summary()


def test_a_stack_deeper_than_the_copy_keeps_its_inner_frames(dprof, awkward):
    dprof.record(awkward, "deep", 200)
    dprof.folded().assert_share("**;descend;**;descend;in_leaf;leaf", 90)


@pytest.mark.skipif(not IS_ROOT, reason="only root may see the kernel")
def test_root_sees_kernel_frames_under_their_user_callers(dprof, awkward):
    result = dprof.record(awkward, "kernel", privileged=True)
    assert "could not be sampled" not in result.err
    stacks = dprof.folded(privileged=True)
    stacks.assert_share("_start;**;main;in_kernel;**;*sys_read_[k];**", 10)


def test_a_user_is_told_once_of_unseen_system_time(dprof, awkward):
    result = dprof.record(awkward, "kernel")
    if dprof.info()["kernel_sampled"]:
        pytest.skip("users may see the kernel here")
    assert result.err.count("of system time") == 1
    assert dprof.run("report").out.count("of system time") == 1
    assert not dprof.folded().value("**;*_[k]")


def test_the_target_has_the_standard_streams(dprof):
    result = dprof.record("-q", "sh", "-c", "cat; echo problem >&2", input=b"\0\xffdata")
    assert (result.stdout, result.stderr) == (b"\0\xffdata", b"problem\n")


def test_the_recorder_does_not_hold_open_what_the_target_closes(dprof):
    require_sampling()
    requests, feed = os.pipe()
    recorder = dprof.start("record", "sh", "-c", "exec >&-; read line", stdin=requests)
    assert recorder.stdout.read() == b""
    os.write(feed, b"\n")
    dprof.finish(recorder)
    os.close(requests)
    os.close(feed)


def unusual_signals_and_limits():
    for number in (signal.SIGINT, signal.SIGCHLD, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGALRM])
    for limit, soft in ((resource.RLIMIT_NOFILE, 100), (resource.RLIMIT_MEMLOCK, 0)):
        resource.setrlimit(limit, (soft, resource.getrlimit(limit)[1]))
    os.umask(0o027)


@pytest.mark.parametrize("prepare", [
    None,
    unusual_signals_and_limits,
    pytest.param(lambda: os.closerange(0, 3), id="closed"),
    pytest.param(lambda: os.dup2(0, 9), id="extra"),
])
def test_the_target_inherits_what_it_would_without_dprof(dprof, programs, prepare):
    program = programs.build("inheritance.c")
    options = {"preexec_fn": prepare, "close_fds": False}
    dprof.run_program(program, "alone", **options)
    dprof.record(program, "recorded", **options)
    assert (dprof.folder / "recorded").read_text() == (dprof.folder / "alone").read_text()
    assert dprof.info()["complete"]


@pytest.mark.parametrize("script, status", [
    ("exit 0", 0), ("exit 42", 42), ("exit 127", 127), ("kill -KILL $$", 137),
    ("kill -TERM $$", 143)])
def test_the_exit_status_is_the_targets(dprof, script, status):
    dprof.record("sh", "-c", script, status=status)
    assert dprof.info()["exit_status"] == status


def test_sigterm_is_passed_on(dprof, programs):
    recording = Recording(dprof, programs)
    recording.work(50)
    recording.recorder.terminate()
    recording.recorder.wait(TIMEOUT_S)
    recording.finish(128 + signal.SIGTERM)
    assert dprof.info()["complete"] and not Path(f"/proc/{recording.pid}").exists()


class Terminal:
    """Runs record in the foreground of a new controlling terminal."""

    def __init__(self, dprof, *arguments):
        require_sampling()
        master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, 80))
        self.screen = open(master, "r+b", buffering=0)
        self.recorder = dprof.start("record", *arguments, stdin=slave, stdout=slave, stderr=slave,
                                    preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(slave)
        os.set_blocking(master, False)
        self.shown = b""

    def wait_for(self, pattern):
        def is_shown():
            self.shown += self.screen.read(4096) or b""
            return re.search(pattern, self.shown)

        wait_until(is_shown)

    def finish(self, status):
        with self.screen:
            self.shown += read_until_hangup(self.screen)
            assert self.recorder.wait(TIMEOUT_S) == status, self.shown
        return self.shown


def test_ctrl_c_ends_the_target_and_leaves_a_whole_trace(dprof, programs):
    terminal = Terminal(dprof, programs.build("on_request.c"))
    terminal.screen.write(b"100\n")
    terminal.wait_for(b"done")
    terminal.wait_for(STATUS_LINE)
    terminal.screen.write(b"\x03")
    assert b"next: dprof report" in terminal.finish(128 + signal.SIGINT)
    assert dprof.info()["complete"]
    assert dprof.folded().value("**;main;serve;**") == about(100 * MS)


def test_a_choice_that_matches_nothing_shows_while_the_target_runs(dprof):
    terminal = Terminal(dprof, "-P", "absent\033", "cat")
    terminal.wait_for(b"nothing matches 'absent")
    terminal.screen.write(b"\x04")
    assert b"absent\033" not in terminal.finish(0)


def test_the_target_has_the_terminal(dprof):
    terminal = Terminal(dprof, "sh", "-c", "test -t 0 -a -t 1 -a -t 2 && stty size </dev/tty")
    assert b"24 80" in terminal.finish(0)


def test_there_is_no_status_line_in_a_pipe_or_when_quiet(dprof):
    assert b"\x1b" not in dprof.record("sleep", 0.4).stderr
    assert Terminal(dprof, "-q", "sleep", 0.4).finish(0) == b""


def test_the_status_line_overwrites_none_of_the_targets_output(dprof):
    script = "for n in $(seq 40); do printf '%075d' $n; sleep 0.03; echo; done; read reply"
    terminal = Tmux(dprof, f'dprof record sh -c "$(cat <<"END"\n{script}\nEND\n)"')
    terminal.wait_for(f"{40:075}")
    assert re.search(STATUS_LINE.decode(), terminal.wait_for("0 lost").splitlines()[-1])
    terminal.press("Enter")
    terminal.wait_for("next: dprof report")
    lines = terminal.screen("-S", "-").splitlines()
    assert lines[:40] == [f"{number:075}" for number in range(1, 41)]
    assert not re.search(STATUS_LINE.decode(), "\n".join(lines))
