"""record when the kernel refuses, the disk fills, or the recorder is stopped or killed."""
import errno
import os
import resource
import signal
import subprocess

import pytest

from harness import IS_ROOT, TIMEOUT_S, require, require_sampling
from recording import TARGET_STATUS, Recording

WHOLE_STACK = "_start;**;main;serve;**"


def locked_memory_of(kib):
    hard = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    if hard != resource.RLIM_INFINITY and hard < kib << 10:
        pytest.skip(f"'ulimit -l' is below {kib}")
    return lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (kib << 10, kib << 10))


@pytest.mark.parametrize("kib", [8192, 64, 0])
def test_several_recorders_share_the_locked_memory(dprof, programs, kib):
    recordings = {name: Recording(dprof, programs, "-o", name, preexec_fn=locked_memory_of(kib))
                  for name in "abcd"}
    for name, recording in recordings.items():
        # Under a low limit, they depend on an allowance that the user's other recorders share.
        if kib < 8192 and not recording.pid:
            assert "raise 'ulimit -l'" in recording.finish(125).err
            continue
        recording.work(100)
        recording.finish()
        dprof.folded("-i", name).assert_share(WHOLE_STACK, 70)


def test_the_target_outlives_a_killed_recorder(dprof, programs):
    recording = Recording(dprof, programs)
    recording.work(100)
    recording.wait_for_samples()
    recording.recorder.kill()
    recording.recorder.wait(TIMEOUT_S)
    recording.work(50)
    recording.finish(-signal.SIGKILL)
    dprof.folded().assert_share(WHOLE_STACK, 70)
    assert not dprof.info()["complete"]
    assert "incomplete" in dprof.run("report").out


def test_the_target_outlives_a_full_disk(dprof, programs):
    recording = Recording(dprof, programs)
    recording.work(100)
    recording.wait_for_samples()
    room = (dprof.folder / "dprof.data").stat().st_size + 10
    dprof.run_program(require("prlimit"), "--pid", recording.recorder.pid, f"--fsize={room}")
    recording.work(50)
    recording.wait_for_message("cannot write dprof.data")
    recording.work(50)
    recording.finish(125)
    dprof.folded().assert_share(WHOLE_STACK, 70)
    assert not dprof.info()["complete"]


def test_the_target_outlives_the_reader_of_the_trace(dprof):
    require_sampling()
    recorder = dprof.start("record", "-o", "-", "sh", "-c", "echo started; read line; exit 7",
                           stdin=subprocess.PIPE)
    assert recorder.stderr.readline() == b"started\n"
    recorder.stdout.close()
    result = dprof.finish(recorder, 125, input=b"\n")
    assert "cannot write standard output" in result.err
    assert f"ended with status {TARGET_STATUS}" in result.err


def test_a_stopped_recorder_counts_what_it_lost(dprof, programs):
    recording = Recording(dprof, programs)
    recording.recorder.send_signal(signal.SIGSTOP)
    recording.work(400)
    recording.recorder.send_signal(signal.SIGCONT)
    recording.work(100)
    assert "samples were lost" in recording.finish().err
    info = dprof.info()
    assert info["lost"] > 100
    assert info["lost"] + info["samples"] == pytest.approx(500, rel=0.4)
    assert "were lost" in dprof.run("report").out


@pytest.mark.parametrize("code", [errno.EPERM, errno.ENOSYS, errno.EACCES])
def test_a_seccomp_filter_is_named(dprof, programs, code):
    require_sampling()
    result = dprof.run_program(programs.build("forbid_perf.c"), code, dprof.binary, "record",
                               "--sampler", "perf", "touch", "ran", status=125)
    assert "seccomp" in result.err and "--cap-add" in result.err
    assert result.err.count("\n") == 1 and not os.listdir(dprof.folder)


@pytest.mark.parametrize("arguments, status, cause", [
    ("no-such-command", 127, "check PATH"),
    ("--heap 16K true", 127, "write --heap=16K"),
    ("--heap 1 true", 127, "write --heap=1"),
    ("--heap 1 -- true", 125, "write --heap=1,"),
    ("--syscalls file -- true", 125, "write --syscalls=file,"),
    ("--syscalls sync -o trace -- true", 125, "write --syscalls=sync,"),
    ("--syscalls file -p 2147483647", 125, "write --syscalls=file,"),
    ("--syscalls read,write true", 127, "write --syscalls=read,write"),
    ("--syscalls -- openat -- true", 127, "check PATH"),
    ("--heap no-such-command", 127, "check PATH"),
    ("./missing", 127, "check the path"),
    ("/dev/null", 126, "Permission denied"),
    ("/", 126, "Permission denied"),
    ("-e L1-icache-stores touch ran", 125, "cannot sample"),
    ("-o missing/trace touch ran", 125, "cannot write missing/trace"),
    ("-o . touch ran", 125, "Is a directory"),
    ("-o /dev/full touch ran", 125, "No space left"),
])
def test_a_failed_start_keeps_the_previous_trace(dprof, arguments, status, cause):
    dprof.record("true")
    trace = (dprof.folder / "dprof.data").read_bytes()
    assert cause in dprof.error("record", *arguments.split(), status=status)
    assert os.listdir(dprof.folder) == ["dprof.data"]
    assert (dprof.folder / "dprof.data").read_bytes() == trace


def test_an_empty_name_for_the_trace_is_refused_before_the_command_runs(dprof):
    dprof.run("record", "-o", "", "touch", "ran", status=125)
    assert not os.listdir(dprof.folder)


def test_a_trace_that_cannot_be_moved_aside_is_refused_before_the_command_runs(dprof):
    dprof.record("true", "first")
    (dprof.folder / "dprof.data.old").mkdir()
    assert "dprof.data.old" in dprof.error("record", "touch", "ran", status=125)
    assert sorted(os.listdir(dprof.folder)) == ["dprof.data", "dprof.data.old"]
    assert dprof.info()["command"] == "true first"


@pytest.mark.skipif(not IS_ROOT, reason="needs a second user")
def test_another_users_trace_in_a_shared_folder_is_refused_before_the_command_runs(dprof):
    shared = dprof.folder / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    (shared / "dprof.data").touch()
    assert "another user's" in dprof.error("record", "touch", "ran", cwd=shared, status=125)
    assert os.listdir(shared) == ["dprof.data"]


def test_children_that_outlive_the_command_are_mentioned(dprof):
    requests, feed = os.pipe()
    result = dprof.record("sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &", stdin=requests)
    os.close(requests)
    os.close(feed)
    assert "left processes running" in result.err
