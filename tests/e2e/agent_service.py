"""programs/agent/service.c under `dprof agent`, with its windows in a folder."""
import datetime
import subprocess
import time
from pathlib import Path

from harness import TIMEOUT_S

FOLDER = "traces"
BLOCK = 64 << 20


def until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def windows(dprof):
    return sorted((dprof.folder / FOLDER).glob("dprof-*.data"))


def children_of(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def name_and_state(pid):
    try:
        text = Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return "", ""
    return text[text.index("(") + 1:text.rindex(")")], text[text.rindex(")") + 2]


def helper_of(pid, name):
    return until(lambda: [child for child in children_of(pid)
                          if name_and_state(child)[0] == f"dprof-{name}"])[0]


class Service:
    """`wrapper` are words in front of the program. Other keywords are those of Agent.start."""

    def __init__(self, agent, programs, *flags, wrapper=(), **options):
        self.agent = agent
        self.process = agent.start("--trace-dir", FOLDER, "--exit-timeout", TIMEOUT_S, *flags, "--",
                                   *wrapper, programs.build("agent/service.c"),
                                   stdin=subprocess.PIPE, bufsize=0, **options)
        self.pid = int(self.line())

    def line(self):
        return self.process.stdout.readline().decode().strip()

    def ask(self, word):
        self.process.stdin.write(f"{word}\n".encode())
        assert self.line() == "done"

    def await_log(self, text):
        assert any(text in line.decode() for line in self.process.stderr)

    def let_windows_pass(self, count):
        """That many, each begun after the call."""
        start = time.time()
        until(lambda: sum(started(path) > start for path in windows(self.agent.dprof)) >= count)

    def end(self, input=b"", status=0):
        return self.agent.finish(self.process, status, input)


def started(window):
    return datetime.datetime.strptime(window.name.split("-")[1], "%Y%m%dT%H%M%S.%f%z").timestamp()
