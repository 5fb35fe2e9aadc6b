"""--syscalls, by tracepoints and by ptrace, against strace and programs with known calls."""
import os
import platform
import re
import select
import sys

import pytest

from cases import TOTAL, Case, whole_pattern
from harness import IS_ROOT, require, require_sampling
from stacks import Stacks


class Tracer:
    """Tracepoints run as root, and ptrace as an ordinary user."""

    def __init__(self, dprof, name):
        self.dprof, self.name = dprof, name
        self.options = {"privileged": name == "tracepoints"}

    def run(self, *arguments):
        return self.dprof.run(*arguments, **self.options)

    def record(self, *arguments):
        result = self.run("record", *arguments)
        assert f"traced with {self.name}" in result.err
        return result

    def folded(self, *arguments):
        stacks = Stacks()
        for stack, value in self.dprof.folded(*arguments, **self.options).items():
            stacks[tuple(frame.removesuffix("_[k]") for frame in stack)] += value
        return stacks

    def counts(self):
        return {row["name"]: (row["syscalls"], row["syscall_errors"])
                for row in self.dprof.report(**self.options)["rows"]
                if row["module"] == "[syscall]"}

    def strace_counts(self, *command):
        self.dprof.run_program(require("strace"), "-c", "-f", "-U", "name,calls,errors", "-o",
                               "counts", *command, **self.options)
        rows = re.findall(r"^(\w+) +(\d+) *(\d*)$", (self.dprof.folder / "counts").read_text(),
                          re.MULTILINE)
        return {name: (int(calls), int(errors or 0)) for name, calls, errors in rows
                if name != "total"}


@pytest.fixture(params=["tracepoints", "ptrace"])
def tracer(request, dprof):
    require_sampling()
    tracer = Tracer(dprof, request.param)
    if tracer.name == "tracepoints":
        if not IS_ROOT or dprof.run("record", "-o", "-", "--syscall-tracer=tracepoints", "true",
                                    status=None, privileged=True).status:
            pytest.skip("tracepoints need root, and tracefs")
    return tracer


def test_counts_by_stack(tracer, programs):
    tracer.record("--syscalls", programs.build("syscalls/syscall_counts.c"))
    stacks = tracer.folded()
    for claim in Case("syscalls/syscall_counts.c").all("total"):
        _, value, _, pattern = TOTAL.fullmatch(claim).groups()
        assert stacks.value(whole_pattern(pattern)) == int(value), pattern
    assert tracer.folded("--metric", "syscall-errors").value("**;main;**") == 25
    assert ";getppid_[k] " in tracer.run("export", "--format", "folded").out
    assert re.search(r"Self +Total +Time +Errors", tracer.run("report").out)


def without(counts, *names):
    if platform.machine() == "aarch64":
        names += ("munmap",)  # how the loader trims a mapping depends on where that landed
    return {name: value for name, value in counts.items() if name not in names}


def test_threads_agree_with_strace(tracer, programs):
    program = programs.build("syscalls/syscall_counts.c")
    tracer.record("--syscalls", program)
    # Whether a join has to wait is a race.
    assert without(tracer.counts(), "futex") == without(tracer.strace_counts(program), "futex")


def test_a_pipeline_agrees_with_strace(tracer):
    command = ["sh", "-c", "echo b a | tr ' ' '\\n' | cksum; ls /nowhere; exec true"]
    tracer.record("--syscalls", *command)
    racing = ["wait4", "rt_sigreturn"]  # the ends of children may come together
    ours, theirs = tracer.counts(), tracer.strace_counts(*command)
    # The end of one child may also interrupt the start of the next, which is then tried again.
    for counts in ours, theirs:
        for name in counts.keys() & {"clone", "vfork"}:
            counts[name] = counts[name][0] - counts[name][1]
    assert without(ours, *racing) == without(theirs, *racing)


def test_time_includes_waiting(tracer):
    tracer.record("--syscalls=clock_nanosleep", "sleep", "0.1")
    assert tracer.folded("--metric", "syscall-time").value("**;clock_nanosleep") >= 10**8
    assert tracer.counts() == {"clock_nanosleep": (1, 0)}
    slowest = tracer.run("replay", "--slowest", 1, "clock_nanosleep@[syscall]")
    assert "clock_nanosleep(" in slowest.out


ALWAYS_SHOWN = [
    'openat(AT_FDCWD, "on stack", O_WRONLY|O_CREAT, 0640) = 3;',
    "0x8, R_OK|W_OK) = -1 EFAULT (Bad address);",
    "mmap(NULL, 12288, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0) = 0x",
    "socket(AF_UNIX, SOCK_STREAM|SOCK_CLOEXEC, 0) = 6;",
    'connect(6, {AF_UNIX "no.socket"}, 110) = -1 ENOENT',
    "bind(7, {AF_INET 127.0.0.1:0}, 16) = 0;",
    ", SIGUSR1) = 0;", "rt_sigreturn() = 0;", "exit_group(0);"]
SHOWN_BY_PTRACE = [
    r'openat(AT_FDCWD, "missing\n\x1b", O_RDONLY|O_CLOEXEC) = -1 ENOENT',
    ", O_NONBLOCK) = 0 [4, 5];",
    'write(5, "01234567890123456789012345678901"..., 40) = 40;', ', 3) = 3 "012";']


def test_replay_decodes_only_what_is_certain(tracer, programs):
    tracer.record("--syscalls", programs.build("syscalls/arguments.c"))
    text = tracer.run("replay").out
    assert [line for line in ALWAYS_SHOWN if line not in text] == []
    assert [line for line in SHOWN_BY_PTRACE if line in text] == (
        SHOWN_BY_PTRACE if tracer.name == "ptrace" else [])


def test_among_traced_calls(tracer, programs):
    program = programs.build("syscalls/syscall_counts.c")
    tracer.run("record", "--calls", program)
    calls = tracer.folded("--metric", "calls")
    tracer.record("--calls", "--syscalls", program)
    assert tracer.folded("--metric", "calls") == calls
    assert tracer.folded("--metric", "time").value("**;getppid") == 0
    assert tracer.folded().value("**;worker;ask_parent;**;getppid") == 1000
    assert tracer.folded().value("**;worker;**") == 1000  # and none of the runtime's
    text = tracer.run("replay", "--focus", "^probe_config$").out
    assert len(re.findall(r" open\(\) \{\n.*  openat\(AT_FDCWD", text)) == 25


def test_classes_and_attaching(tracer, dprof, programs):
    requests, go = os.pipe()
    target = dprof.start_program(programs.build("syscalls/arguments.c"), "wait", stdin=requests)
    target.stdout.readline()
    recorder = dprof.start("record", "--syscalls=network,kill", "-p", target.pid, **tracer.options)
    while recorder.poll() is None and not (dprof.folder / "dprof.data").exists():
        os.sched_yield()
    os.write(go, b"x")
    os.close(go)
    os.close(requests)
    dprof.finish(target)
    dprof.finish(recorder)
    assert tracer.counts() == {"socket": (2, 0), "connect": (1, 1), "bind": (1, 0), "kill": (1, 0)}
    assert tracer.folded().value("_start;**;main;**") == 5


def test_attaching_cuts_no_transfer_short(dprof):
    size = 1 << 20
    target = dprof.start_program(
        sys.executable, "-c", f"import os; assert os.write(1, bytes({size})) == {size}")
    select.select([target.stdout], [], [])
    result = dprof.run("record", "--syscalls", "--syscall-tracer", "ptrace", "-p", target.pid,
                       "--duration", "200ms")
    assert f"thread {target.pid} was blocked in a large transfer" in result.err
    assert len(dprof.finish(target).stdout) == size


def test_seccomp(dprof, programs):
    tracer = Tracer(dprof, "ptrace")
    program = programs.build("syscalls/syscall_counts.c")
    tracer.record("--syscalls=getppid,lseek,execve", "--seccomp", "sh", "-c", f"{program}; :")
    counts = tracer.counts()
    assert (counts["lseek"], counts["execve"]) == ((70, 0), (2, 0))
    assert tracer.folded().value("**;ask_parent;**;getppid") == 1000


def test_a_filtered_command_is_served_after_the_recording(dprof):
    script = "(sleep 0.4; echo child) & sleep 0.2; echo parent"
    result = dprof.record("--syscalls=write", "--seccomp", "--duration", "50ms", "sh", "-c", script)
    assert sorted(result.out.split()) == ["child", "parent"]


@pytest.mark.parametrize("flags, message", [
    ("--syscalls=read,opne true", "'opne' is no system call"),
    ("--syscalls --seccomp true", "choose some with --syscalls=NAMES"),
    ("--syscall-stack 1M true", "not from 1K to 64K"),
])
def test_mistakes(dprof, flags, message):
    assert message in dprof.error("record", *flags.split(), status=125)


def test_a_command_may_be_named_like_a_call(dprof):
    assert dprof.record("--syscalls", "uname", "-a").out.startswith("Linux")
    assert "write --syscalls=uname" in dprof.record("--syscalls", "uname", "true", status=1).err


def test_a_call_that_outlasts_a_flush_is_listed_once(tracer):
    tracer.record("--syscalls=clock_nanosleep", "sleep", "1.4")
    calls = tracer.run("replay").out.splitlines()[1:]
    assert len(calls) == 1 and re.search(r"clock_nanosleep\(0, .*\) = 0;$", calls[0])
