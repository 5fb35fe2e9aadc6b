"""Runs a command and measures what it cost."""
import contextlib
import dataclasses
import os
import select
import shlex
import signal
import subprocess
import tempfile
import time

PATIENCE_SECONDS = 600


class Failure(Exception):
    """Something could not be measured."""


@dataclasses.dataclass
class Cost:
    seconds: float
    own_cpu_seconds: float
    capped: bool
    peak_bytes: int | None = None


def cpu_seconds(pid):
    """Of all the threads that a process ever had, without its children. Works on a zombie."""
    clock = (~pid << 3) | 2  # clock_getcpuclockid(3), which Python lacks
    return time.clock_gettime(clock)


class Process:
    """A command in a process group of its own, which ends with the `with` block."""

    def __init__(self, command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, **options):
        self.command = [str(word) for word in command]
        self.errors = tempfile.TemporaryFile()
        self.start = time.perf_counter()
        try:
            self.child = subprocess.Popen(self.command, stdin=stdin, stdout=stdout,
                                          stderr=self.errors, start_new_session=True, **options)
        except OSError as error:
            raise Failure(f"cannot run {command[0]}: {error.strerror}; try 'make setup'") from None
        self.pidfd = os.pidfd_open(self.child.pid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # The leader is reaped last, so the group's id cannot have passed to a stranger.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        os.close(self.pidfd)
        self.errors.close()

    def ends_within(self, seconds):
        return bool(select.select([self.pidfd], [], [], seconds)[0])

    def failure(self, what):
        self.errors.seek(0)
        errors = self.errors.read().decode(errors="replace")[-2000:]
        return Failure(f"{shlex.join(self.command)} {what}\n{errors}".rstrip())

    def finish(self, cap=None):
        ended = self.ends_within(cap or PATIENCE_SECONDS)
        seconds = time.perf_counter() - self.start
        if ended:
            status = os.waitid(os.P_PID, self.child.pid, os.WEXITED | os.WNOWAIT).si_status
            if status:
                raise self.failure(f"ended with status {status}")
        elif not cap:
            raise self.failure(f"did not end in {PATIENCE_SECONDS} s")
        return Cost(seconds, cpu_seconds(self.child.pid), capped=not ended)


def run(command, cap=None, **options):
    with Process(command, **options) as process:
        return process.finish(cap)


def output(command, **options):
    with tempfile.TemporaryFile() as file:
        run(command, stdout=file, **options)
        file.seek(0)
        return file.read().decode(errors="replace")


def run_with_memory(command, cap=None):
    """A child of Python would inherit Python's peak RSS; a child of GNU time starts small."""
    with tempfile.NamedTemporaryFile("r") as file:
        cost = run(["/usr/bin/time", "-f", "%M", "-o", file.name, *command], cap)
        if not cost.capped:
            cost.peak_bytes = 1024 * int(file.read())
    return cost
