"""A server under load comes to no harm, whenever the recorder is killed.

KILL_ROUNDS=200 raises the number of rounds, and KILL_SEED repeats their moments.
"""
import concurrent.futures
import os
import random
import signal
import socket
import threading
import time
from pathlib import Path

import pytest

from harness import TIMEOUT_S, require, require_sampling

ROUNDS = int(os.environ.get("KILL_ROUNDS", 24))
MODES = [[], ["--wall"], ["--syscalls"], ["--sampler", "ptrace"]]
BATCH = 50


def connect(path):
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(str(path)) == 0:
            connection.settimeout(TIMEOUT_S)
            return connection
        connection.close()
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Load:
    """Counts up on the server, and checks each answer."""

    def __init__(self, path):
        self.connection = connect(path)
        self.answered = threading.Event()
        self.is_over = False

    def run(self):
        count = 0
        with self.connection, self.connection.makefile("rb") as answers:
            while not self.is_over:
                # The script keeps the server on the CPU, where samplers stop it.
                self.connection.sendall(b"INCR n\r\n" * BATCH +
                                        b'EVAL "for i=1,50000 do end return 1" 0\r\n')
                for count in range(count + 1, count + 1 + BATCH):
                    assert answers.readline() == b":%d\r\n" % count
                assert answers.readline() == b":1\r\n"
                self.answered.set()


def assert_untouched(pid):
    for path in Path(f"/proc/{pid}/task").glob("*/status"):
        status = dict(line.split(":\t", 1) for line in path.read_text().splitlines())
        assert status["State"][0] not in "tT" and status["TracerPid"] == "0", status


@pytest.mark.parametrize("flags", MODES, ids=lambda flags: "".join(flags) or "plain")
def test_redis_answers_every_request(dprof, flags):
    require_sampling()
    seed = int(os.environ.get("KILL_SEED", random.getrandbits(32)))
    print(f"KILL_SEED={seed}")
    moments = random.Random(seed)
    # Debian's server is redis-check-rdb by another name.
    (dprof.folder / "redis-server").symlink_to(require("redis-check-rdb"))
    server = dprof.start_program("./redis-server", "--port", 0, "--unixsocket", "r.sock",
                                 "--save", "")
    load = Load(dprof.folder / "r.sock")
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        client = pool.submit(load.run)
        try:
            for _ in range(-(-ROUNDS // len(MODES))):
                recorder = dprof.start("record", "-p", server.pid, *flags)
                # From 2 to 300 ms, evenly by magnitude, so that many fall within the attaching.
                time.sleep(0.002 * 150 ** moments.random())
                recorder.kill()
                dprof.finish(recorder, -signal.SIGKILL)
                load.answered.clear()
                while not load.answered.wait(0.1):
                    assert not client.done(), client.exception()
                assert_untouched(server.pid)
            dprof.record("-p", server.pid, *flags, "--duration", "200ms")
            assert_untouched(server.pid)
        finally:
            load.is_over = True
        client.result()
    assert dprof.folded().value("**;main;aeMain;**")
    server.terminate()
    dprof.finish(server)
