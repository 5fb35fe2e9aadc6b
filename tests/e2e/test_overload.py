"""What dprof says, and what the target pays, when dprof is short of time or memory."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import require, require_sampling
from recording import wait_until


def while_stopped(dprof, script, *flags):
    """Records a shell's script, all of which runs while the recorder is stopped."""
    require_sampling()
    # On one CPU, so that one ring gets all the news.
    recorder = dprof.start("record", *flags, "--", require("taskset"), "-c",
                           min(os.sched_getaffinity(0)), "sh", "-c",
                           f"echo; read line; {script}; echo done; read line; sh -c :",
                           stdin=subprocess.PIPE)
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGSTOP)
    wait_until(lambda: "\nState:\tT" in Path(f"/proc/{recorder.pid}/status").read_text())
    recorder.stdin.write(b"\n")
    recorder.stdin.flush()
    lines = [line.decode() for line in iter(lambda: recorder.stdout.readline() or b"done\n",
                                            b"done\n")]
    recorder.send_signal(signal.SIGCONT)
    return lines, dprof.finish(recorder, input=b"\n").err


def test_only_one_process_waits_for_a_stopped_recorder(dprof):
    lines, summary = while_stopped(
        dprof, "for i in 1 2 3 4; do grep ^voluntary /proc/self/status; done", "--calls")
    # A wait is fifty naps or more.
    assert len(lines) == 4 and sum(int(line.split()[1]) >= 50 for line in lines) <= 1
    assert "grep could not be patched" in summary


def test_lost_news_is_told_and_not_blamed_on_the_programs(dprof, programs):
    _, summary = while_stopped(dprof, f"{programs.build('many_mappings.c')}; /bin/true",
                               "--calls", "--heap")
    for text in (summary, " ".join(dprof.run("report").out.split())):
        assert "reports of new processes and mappings were lost" in text
        assert "the runtime" not in text


def test_a_sample_before_the_news_of_the_exec_is_not_an_untraced_program(dprof):
    highest = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    result = dprof.record("--calls", "-F", min(highest, 100000), "true", privileged=True)
    assert "not traced" not in result.err


def test_a_reader_without_memory_says_so_or_prints_everything(dprof, programs):
    if b"__asan_init" in dprof.binary.read_bytes():
        pytest.skip("the sanitizer has an allocator of its own")
    shim = programs.build("stress/failing_malloc.c", "-shared", "-fPIC")
    (dprof.folder / "folded").write_text("main;parse 3\nmain;eight678 2\nmain 1\n")

    def report(number):
        return dprof.run_program("env", f"LD_PRELOAD={shim}", f"FAIL_AT={number}", dprof.binary,
                                 "report", "-i", "folded", status=None, env={"LANG": "C"})

    whole = report(0).check(0)
    for number in range(1, int((dprof.folder / "allocations").read_text()) + 1):
        result = report(number)
        assert result == whole or (result.status == 1 and "memory" in result.err), number
