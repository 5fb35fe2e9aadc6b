"""A recording in progress, of a target that allocates when it is told to."""
import subprocess

from harness import require_sampling
from recording import TARGET_STATUS


class HeapServer:
    """Records tests/programs/heap_guests/on_request.c."""

    def __init__(self, dprof, programs, *arguments, **options):
        require_sampling()
        self.dprof = dprof
        self.recorder = dprof.start("record", *arguments, "--",
                                    programs.build("heap_guests/on_request.c"),
                                    stdin=subprocess.PIPE, **options)
        self.pid = int(self.recorder.stdout.readline())

    def allocate(self, kept, churned=0):
        self.recorder.stdin.write(b"%d %d\n" % (kept, churned))
        self.recorder.stdin.flush()
        assert self.recorder.stdout.readline() == b"done\n"

    def kept(self, *arguments):
        return self.dprof.folded("--metric", "live-count", *arguments).value("_start;**;main;keep")

    def finish(self, status=TARGET_STATUS):
        return self.dprof.finish(self.recorder, status)
