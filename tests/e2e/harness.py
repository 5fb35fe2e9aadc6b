"""Runs dprof as its users do: without privileges, and in a folder and environment of its own."""
import contextlib
import dataclasses
import errno
import json
import os
import platform
import pty
import re
import select
import shutil
import signal
import subprocess
import termios
import tty
from pathlib import Path

import pytest

from stacks import Stacks

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_S = 120  # only ends a hang; no test may depend on it
NOBODY = 65534
IS_ROOT = os.geteuid() == 0
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|Sanitizer has encountered|: runtime error: ")

# A shell's background job ignores these, and targets would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
# So does nohup with this one. A handler keeps the tests safe from it, and ends at an exec.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


def missing(what):
    """Skips the test, except in CI, where nothing may be missing."""
    if os.environ.get("CI") == "true":
        pytest.fail(what, pytrace=False)
    pytest.skip(what)


def require(tool):
    """The path of a program that `make setup` installs."""
    return shutil.which(tool) or missing(f"{tool} is not installed; run make setup")


def require_machine(kind, why=None):
    """`kind` is x86_64 or aarch64."""
    if platform.machine() != kind:
        pytest.skip(why or f"it is about code for {kind}")


def require_sampling():
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        missing("ordinary users may not sample; run sysctl kernel.perf_event_paranoid=2")


@dataclasses.dataclass
class Result:
    status: int  # -N for death by signal N
    stdout: bytes
    stderr: bytes

    # Both decode strictly, since no text from dprof may be invalid UTF-8.
    @property
    def out(self):
        return self.stdout.decode()

    @property
    def err(self):
        return self.stderr.decode()

    def check(self, status):
        """Requires this status, unless it is None, and no report from a sanitizer."""
        messages = self.stderr.decode(errors="replace")
        assert not SANITIZER_REPORT.search(messages), messages
        assert status is None or self.status == status, messages
        return self


class Dprof:
    """Arguments may be strings, bytes, paths or numbers. Other keywords go to subprocess.Popen."""

    def __init__(self, binary, home):
        self.binary = binary
        self.folder = home / "work"
        self.cache = home / "cache"
        self.processes = []
        for folder in (home, self.folder, self.cache):
            folder.mkdir(exist_ok=True)
            self.give(folder)
        # Built from nothing, so that no setting of make or of the developer reaches a target.
        self.environment = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(home),
            "XDG_CACHE_HOME": str(self.cache),
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            # By default the sanitizer lowers the limit on core files, which a target inherits.
            "ASAN_OPTIONS": "disable_coredump=0",
            "UBSAN_OPTIONS": "print_stacktrace=1",
            # In files, since a server is killed in the end, and nobody reads what it printed.
            "TSAN_OPTIONS": f"disable_coredump=0 atexit_sleep_ms=0 log_path={home}/race",
        }

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError), process:
                    os.killpg(process.pid, signal.SIGKILL)
        races = "".join(path.read_text() for path in self.folder.parent.glob("race.*"))
        assert not races, races

    @staticmethod
    def give(path):
        """Hands a file that the test made to the user that dprof runs as."""
        if IS_ROOT:
            os.chown(path, NOBODY, NOBODY)
        return path

    def start_program(self, *command, env=None, privileged=False, **options):
        """Starts any program as dprof would be, leading a process group that ends with the test.

        `env` adds to the environment. `privileged` keeps the rights of whoever runs the tests.
        """
        words = [str(word) if isinstance(word, (int, float)) else word for word in command]
        if IS_ROOT and not privileged:
            words[:0] = [require("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}",
                         "--clear-groups"]
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                    "stderr": subprocess.PIPE, "cwd": self.folder, "start_new_session": True}
        process = subprocess.Popen(words, env=self.environment | (env or {}), **defaults | options)
        self.processes.append(process)
        return process

    @staticmethod
    def finish(process, status=0, input=None):
        """Waits for a started process, and requires its status unless that is None."""
        stdout, stderr = process.communicate(input, timeout=TIMEOUT_S)
        return Result(process.returncode, stdout or b"", stderr or b"").check(status)

    def run_program(self, *command, status=0, input=None, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start_program(*command, **options), status, input)

    def in_namespace(self, *kinds):
        """Words to put before a command, for new namespaces such as "--net". It may skip."""
        words = [require("unshare"), "--map-root-user", *kinds]
        if self.run_program(*words, "true", status=None).status:
            pytest.skip("ordinary users may not make namespaces here")
        return words

    def start(self, *arguments, **options):
        return self.start_program(self.binary, *arguments, **options)

    def run(self, *arguments, **options):
        return self.run_program(self.binary, *arguments, **options)

    def record(self, *arguments, **options):
        require_sampling()
        return self.run("record", *arguments, **options)

    def error(self, *arguments, status=1, **options):
        """The message of a command that must fail with one line and no output."""
        result = self.run(*arguments, status=status, **options)
        assert re.fullmatch(r"dprof: .+\n", result.err)
        assert not result.stdout
        return result.err

    def folded(self, *arguments, **options):
        return Stacks.parse(self.run("export", "--format", "folded", *arguments, **options).out)

    def report(self, *arguments, **options):
        return json.loads(self.run("report", "--format", "json", *arguments, **options).out)

    def info(self, *arguments, **options):
        return json.loads(self.run("info", "--format", "json", *arguments, **options).out)

    def on_terminal(self, *arguments, columns=80, rows=24, status=0, **options):
        """Runs with stdout and stderr on a raw terminal. What it got is the result's stdout."""
        master, slave = pty.openpty()
        with open(master, "rb", buffering=0) as screen:
            with open(slave, "wb") as terminal:
                tty.setraw(terminal)
                termios.tcsetwinsize(terminal, (rows, columns))
                process = self.start(*arguments, stdout=terminal, stderr=terminal, **options)
            shown = read_until_hangup(screen)
        return Result(process.wait(TIMEOUT_S), shown, shown).check(status)


def read_until_hangup(screen):
    shown = b""
    while select.select([screen], [], [], TIMEOUT_S)[0]:
        try:
            shown += screen.read(1 << 16)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return shown
    raise TimeoutError(f"the terminal stayed open after showing {shown!r}")
