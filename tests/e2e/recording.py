"""A recording in progress, of a target that works when it is told to."""
import os
import time

from harness import TIMEOUT_S, require_sampling

TARGET_STATUS = 7


def wait_until(condition):
    """The first true result of condition()."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Recording:
    """Records tests/programs/on_request.c. `pid` is None if that never started."""

    def __init__(self, dprof, programs, *arguments, **options):
        require_sampling()
        self.dprof = dprof
        requests, self.requests = os.pipe()
        self.recorder = dprof.start("record", *arguments, "--", programs.build("on_request.c"),
                                    stdin=requests, **options)
        os.close(requests)
        line = self.recorder.stdout.readline()
        self.pid = int(line) if line else None

    def work(self, ms):
        os.write(self.requests, b"%d\n" % ms)
        assert self.recorder.stdout.readline() == b"done\n"

    def wait_for_samples(self):
        def has_samples():
            result = self.dprof.run("export", "--format", "folded", status=None)
            return "main;serve" in result.out

        wait_until(has_samples)

    def wait_for_message(self, text):
        assert any(text in line.decode() for line in self.recorder.stderr)

    def finish(self, status=TARGET_STATUS):
        os.close(self.requests)
        return self.dprof.finish(self.recorder, status)
