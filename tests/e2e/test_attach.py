"""`record -p`, on processes whose work is known. -a and --cgroup are tested in tests/guest."""
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import IS_ROOT, require, require_sampling
from recording import wait_until

MS = 1_000_000


class Service:
    """tests/programs/running.c, or a command that leads to it."""

    def __init__(self, dprof, *command, **options):
        self.process = dprof.start_program(*command, stdin=subprocess.PIPE, bufsize=0, **options)
        self.pid = self.process.pid
        assert self.process.stdout.readline() == b"done\n", self.process.stderr.read()

    def work(self, ms):
        self.process.stdin.write(b"%d\n" % ms)
        assert self.process.stdout.readline() == b"done\n"

    def end(self):
        self.process.communicate()
        assert self.process.returncode == 0


@pytest.fixture
def running(programs):
    require_sampling()
    return programs.build("running.c")


def attach(dprof, pids, *flags, **options):
    """The trace gets its name once the recording has begun."""
    recorder = dprof.start("record", "-p", pids, *flags, **options)
    wait_until(lambda: (dprof.folder / "dprof.data").exists() or recorder.poll() is not None)
    return recorder


def interrupt(dprof, recorder):
    recorder.send_signal(signal.SIGINT)
    return dprof.finish(recorder).err


def record_work(dprof, service, *flags, pid=None, **options):
    recorder = attach(dprof, pid or service.pid, *flags, **options)
    service.work(100)
    return interrupt(dprof, recorder)


def assert_ms(stacks, pattern, ms):
    assert 0.6 * ms <= stacks.value(pattern) / MS <= 1.5 * ms, stacks.summary()


def refusal(dprof, *arguments, **options):
    message = dprof.error("record", *arguments, status=125, **options)
    assert not list(dprof.folder.glob("dprof.data*"))
    return message


def test_only_work_while_attached_is_recorded_and_the_process_runs_on(dprof, running):
    service = Service(dprof, running)
    service.work(100)
    assert "0 lost, 0 truncated" in record_work(dprof, service)
    service.work(1)
    service.end()
    assert_ms(dprof.folded(), "_start;**;main;serve;work", 100)
    assert dprof.info()["command"] == str(running)


def test_the_padding_after_a_title_is_no_part_of_the_command(dprof, running):
    service = Service(dprof, running, "", "title", "", "", "")
    dprof.record("-p", service.pid, "--duration", "50ms")
    service.end()
    assert dprof.info()["command"].endswith(" title")


def test_duration_ends_it(dprof, running):
    service = Service(dprof, running)
    assert "runs on" not in dprof.record("-p", service.pid, "--duration", "50ms").err
    service.end()


@pytest.mark.parametrize("flags", [[], ["--no-inherit"]], ids=str)
def test_several_processes_are_recorded_until_the_last_ends(dprof, running, flags):
    first, second, stranger = (Service(dprof, running) for _ in range(3))
    recorder = attach(dprof, f"{first.pid},{second.pid} {first.pid}", *flags)
    for service in (first, stranger):
        service.work(60)
        service.end()
    second.work(120)
    second.end()
    assert "left processes" not in dprof.finish(recorder).err
    assert_ms(dprof.folded("--pid", first.pid), "**;work", 60)
    assert_ms(dprof.folded("--pid", second.pid), "**;work", 120)
    assert len({stack[0] for stack in dprof.folded("--by", "process")}) == 2


def test_threads_that_start_during_the_attaching_count_once_each(dprof, running):
    # These threads last microseconds, so a relay can, rarely, outrun the attaching.
    for _ in range(2):
        service = Service(dprof, running, "relay", 4)
        recorder = attach(dprof, service.pid)
        time.sleep(0.5)
        service.work(60)
        interrupt(dprof, recorder)
        stacks = dprof.folded("--by", "thread").matching("**;work")
        threads = {stack[0] for stack in stacks}
        if len(threads) >= 4:
            break
    assert len(threads) == 4
    for thread in threads:
        assert_ms(stacks, f"{thread};**", 60)


def limit_files(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_two_thousand_threads(dprof, running):
    service = Service(dprof, running, "threads", 2000)
    message = refusal(dprof, "-p", service.pid, preexec_fn=limit_files(1024, 1024))
    assert "2,002 threads" in message and "ulimit" in message
    needed = int(re.search(r"need ([\d,]+) open files", message)[1].replace(",", ""))
    if needed > resource.getrlimit(resource.RLIMIT_NOFILE)[1]:
        pytest.skip(f"the hard limit on open files is below {needed}")
    record_work(dprof, service, preexec_fn=limit_files(1024, needed))
    assert_ms(dprof.folded(), "**;start_thread;serve;work", 100)


def test_a_process_whose_first_thread_has_ended(dprof, running):
    program = shutil.copy(running, dprof.folder)
    service = Service(dprof, program, "headless")
    wait_until(lambda: ") Z " in Path(f"/proc/{service.pid}/stat").read_text())
    os.unlink(program)
    recorder = attach(dprof, service.pid)
    service.work(100)
    service.end()
    assert "0 truncated" in dprof.finish(recorder).err
    assert_ms(dprof.folded(), "**;start_thread;serve;work", 100)


def test_a_program_that_was_replaced_since_it_started(dprof, programs, running):
    program = shutil.copy(running, dprof.folder)
    service = Service(dprof, program)
    os.unlink(program)
    shutil.copy(programs.build("on_request.c"), program)
    record_work(dprof, service)
    service.end()
    assert_ms(dprof.folded(), "_start;**;main;serve;work", 100)


def test_a_deleted_library_is_named_with_the_remedy(dprof, programs, running):
    library = shutil.copy(programs.build("on_request.c", "-shared", "-fPIC"), dprof.folder)
    service = Service(dprof, "env", f"LD_PRELOAD={library}", running)
    os.unlink(library)
    assert re.search(f"{library} cannot be opened.*as root", record_work(dprof, service))


def test_a_process_in_other_namespaces(dprof, running):
    unshare = [require("unshare"), "--map-root-user", "--pid", "--mount", "--fork"]
    if dprof.run_program(*unshare, "true", status=None).status:
        pytest.skip("ordinary users may not make namespaces here")
    script = f"mount -t tmpfs none /mnt && cp {running} /mnt/inside && exec /mnt/inside"
    service = Service(dprof, *unshare, "sh", "-c", script)
    pid = int(Path(f"/proc/{service.pid}/task/{service.pid}/children").read_text())
    record_work(dprof, service, pid=pid)
    service.end()
    assert_ms(dprof.folded("--pid", pid), "_start;**;main;serve;work", 100)


@pytest.mark.parametrize("threads", [0, 1000])  # fewer and more than the machine has processes
def test_new_children_are_followed_and_old_ones_named(dprof, running, threads):
    service = Service(dprof, running, "children", threads)
    child = Path(f"/proc/{service.pid}/task/{service.pid}/children").read_text().strip()
    assert f"add them to -p: {child}\n" in record_work(dprof, service)
    stacks = dprof.folded()
    assert_ms(stacks, "**;main;**;new_child", 100)
    assert "old_child" not in stacks.names()


def test_no_inherit_leaves_out_new_children(dprof, running):
    record_work(dprof, Service(dprof, running, "children"), "--no-inherit")
    assert dprof.folded().names() & {"work", "old_child", "new_child"} == {"work"}


def test_what_is_not_a_process_is_refused(dprof, running):
    assert "there is no process" in refusal(dprof, "-p", 2**31 - 1)
    service = Service(dprof, running, "threads", 0)
    (tid,) = set(os.listdir(f"/proc/{service.pid}/task")) - {str(service.pid)}
    assert f"is a thread of process {service.pid};" in refusal(dprof, "-p", tid)
    zombie = dprof.start_program("true")
    os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
    assert "has ended" in refusal(dprof, "-p", zombie.pid)


def test_a_process_that_is_not_dumpable_is_refused(dprof, running):
    assert "closed to its own user" in refusal(dprof, "-p", Service(dprof, running, "closed").pid)


@pytest.mark.skipif(not IS_ROOT, reason="only root can start another user's process")
def test_another_users_process_is_refused(dprof, running):
    service = Service(dprof, running, privileged=True)
    assert "belongs to user 0" in refusal(dprof, "-p", service.pid)


@pytest.mark.parametrize("flag", ["--heap", "--calls", "--count-only"])
def test_what_needs_the_runtime_is_refused(dprof, running, flag):
    message = refusal(dprof, "-p", Service(dprof, running).pid, flag)
    assert "restart it under 'dprof record --" in message


def with_runtime(dprof, running, *shape):
    return Service(dprof, "env", f"LD_PRELOAD={dprof.binary.parent}/libdprof.so", running, *shape)


def test_an_idle_runtime_joins_each_time(dprof, running):
    service = with_runtime(dprof, running, "heap", 0)
    for count in (30, 50, 70):
        service.work(1000)
        recorder = attach(dprof, service.pid, "--heap=1")
        service.work(count)
        assert "serves another recording" in dprof.error(
            "record", "-p", service.pid, "--heap", "-o", "second.data", status=125)
        interrupt(dprof, recorder)
        live = dprof.folded("--metric", "live-bytes")
        assert live.value("_start;**;main;keep_blocks;**") == 1000 * count
        assert "before this recording began" in dprof.run("report", "--metric", "live-bytes").out
        (dprof.folder / "dprof.data").unlink()
    service.end()


def test_threads_that_allocate_survive_recorders_that_come_and_go(dprof, running):
    service = with_runtime(dprof, running, "heap", 4)
    for flag in ["--heap=1", "--heap=64K"] * 4:
        recorder = attach(dprof, service.pid, flag)
        service.work(10)
        recorder.kill()
        recorder.wait()
        (dprof.folder / "dprof.data").unlink()
    dprof.record("-p", service.pid, "--heap=1", "--duration", "300ms")
    assert dprof.folded("--metric", "alloc-bytes").value("**;churn;**")
    assert dprof.folded("--metric", "peak-bytes").total() <= 4 * 100_000
    service.end()


@pytest.mark.skipif(not IS_ROOT, reason="it takes root")
def test_root_reaches_the_runtime_of_another_user(dprof, running):
    service = with_runtime(dprof, running, "heap", 0)
    record_work(dprof, service, "--heap=1", privileged=True)
    live = dprof.folded("--metric", "live-bytes", privileged=True)
    assert live.value("**;keep_blocks;**") == 100 * 1000


@pytest.mark.parametrize("arguments, advice", [
    ("-p 0", "from 1 to"),
    ("-p {pid},x", "'x'"),
    ("-p {pid} 123", "commas"),
    ("-p {pid} sleep 5", "--duration"),
    ("-p {pid} --cgroup .", "give one"),
    ("--cgroup .", "is not a cgroup"),
    ("--cgroup . --heap", "--heap does not go with --cgroup"),
])
def test_misuse(dprof, running, arguments, advice):
    assert advice in refusal(dprof, *arguments.format(pid=Service(dprof, running).pid).split())
