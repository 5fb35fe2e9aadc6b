"""Fetching files by build ID, from servers that the tests start on the loopback interface."""
import contextlib
import http.server
import socket
import threading
import time
import urllib.request

import pytest

from harness import require
from recording import wait_until
from workers import (NO_CACHE, assert_named, assert_unnamed, build_id, module, move, place, record,
                     split)


def client(dprof, port, **more):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}",
            "DEBUGINFOD_CACHE_PATH": str(dprof.cache / "debuginfod")} | more


def start_debuginfod(dprof, programs, folder, wanted):
    env = {"LD_PRELOAD": str(programs.build("loopback_only.c", "-shared", "-fPIC"))}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with open(dprof.folder / "log", "wb") as log:
        server = dprof.start_program(require("debuginfod"), "-d", ":memory:", "-p", port, "-F",
                                     folder, stdout=log, stderr=log, env=env)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def has_scanned():
        assert server.poll() is None, (dprof.folder / "log").read_text()
        with contextlib.suppress(OSError):
            return opener.open(f"http://127.0.0.1:{port}/buildid/{wanted}/debuginfo").read()

    wait_until(has_scanned)
    # Another address of this machine reaches a server that listens on them all.
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", port))
    return client(dprof, port)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.is_silent:
            self.rfile.read()
            return
        body = self.server.files.get(self.path.split("/")[2], b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        for start in range(0, len(body), 4096):
            self.wfile.write(body[start:start + 4096])
            time.sleep(self.server.pause)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    """Answers any request for a build ID in `files`, whatever the file holds."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.pause, server.is_silent = {}, [], 0, False
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_a_debug_file(dprof, programs):
    app = place(dprof, programs)
    debug = move(split(app), dprof.folder / "served/file")
    env = start_debuginfod(dprof, programs, debug.parent, build_id(app))
    record(dprof, app)
    assert_named(dprof, env=env)
    assert module(dprof, env=env)["debug_file"].startswith(env["DEBUGINFOD_CACHE_PATH"])


def test_a_program_that_is_gone(dprof, programs):
    app = place(dprof, programs)
    record(dprof, app, env=NO_CACHE)
    annotation = dprof.run("annotate", "alpha").out
    served = move(app, dprof.folder / "served/file")
    env = start_debuginfod(dprof, programs, served.parent, build_id(served))
    assert_unnamed(dprof)
    assert_named(dprof, env=env)
    assert dprof.run("annotate", "alpha", env=env).out == annotation


def test_a_slow_download_shows_progress_only_on_a_terminal(dprof, programs, server):
    app = place(dprof, programs)
    server.files[build_id(app)], server.pause = app.read_bytes(), 0.3
    split(app).unlink()
    record(dprof, app)
    shown = dprof.on_terminal("report", env=client(dprof, server.server_port)).out
    progress, report = shown.rsplit("\r\033[K", 1)
    assert "asking debuginfod for app, " in progress and "alpha" in report
    env = client(dprof, server.server_port, DEBUGINFOD_CACHE_PATH=str(dprof.cache / "other"))
    assert dprof.run("report", env=env).err == ""


def test_a_silent_server_is_asked_for_one_file_only(dprof, programs, server):
    app = place(dprof, programs)
    record(dprof, app, env=NO_CACHE)
    app.unlink()
    server.is_silent = True
    report = dprof.run("report", env=client(dprof, server.server_port, DEBUGINFOD_TIMEOUT="1")).out
    assert "debuginfod timed out" in report and "app+0x" in report
    assert len(set(server.requests)) <= 1


@pytest.mark.parametrize("is_gone", [False, True])
def test_another_build_from_a_server_is_refused(dprof, programs, server, is_gone):
    app = place(dprof, programs)
    server.files[build_id(app)] = place(dprof, programs, "omega", at="other").read_bytes()
    split(app).unlink()
    record(dprof, app, env=NO_CACHE)
    if is_gone:
        app.unlink()
    env = client(dprof, server.server_port)
    assert_unnamed(dprof, env=env)
    assert "is of another build" in module(dprof, env=env)["advice"]


def test_only_readers_ask_and_only_if_allowed(dprof, programs, server):
    app = place(dprof, programs)
    server.files[build_id(app)] = split(app).read_bytes()
    env = client(dprof, server.server_port)
    record(dprof, app, env=env)
    assert_unnamed(dprof, "--no-debuginfod", env=env)
    dprof.run("pack", "--no-debuginfod", "-o", "copy", env=env)
    assert server.requests == []
    dprof.run("pack", env=env)
    server.requests.clear()
    assert_named(dprof, env=env)
    assert server.requests == []
