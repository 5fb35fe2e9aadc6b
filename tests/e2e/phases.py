"""A target that does one thing after another, when it is told to."""
import subprocess

from harness import require_sampling
from recording import TARGET_STATUS


class Phases:
    """Runs tests/programs/phases.c, under `record` if there are options."""

    def __init__(self, dprof, programs, *options, flags=()):
        require_sampling()
        self.dprof = dprof
        recorder = [dprof.binary, "record", *options, "--"] if options else []
        program = programs.build("phases.c", f"-I{dprof.binary.parent}", *flags)
        self.process = dprof.start_program(*recorder, program, stdin=subprocess.PIPE)
        self.pid = int(self.process.stdout.readline())

    def start(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def do(self, line):
        self.start(line)
        assert self.process.stdout.readline() == b"done\n"

    def finish(self, status=TARGET_STATUS):
        return self.dprof.finish(self.process, status)
