"""Where input comes from: compressed files, pipes and servers, with the limits on them."""
import base64
import contextlib
import gzip
import http.server
import os
import socket
import ssl
import subprocess
import threading

import pytest

from harness import require
from pprof_files import PprofFile

PROFILE = bytes(PprofFile().sample("a;b", 3))
STACKS = {("a", "b"): 3}


def zstd(data):
    return subprocess.run([require("zstd"), "-1"], input=data, capture_output=True).stdout


def in_two(compress):
    return lambda data: compress(data[:9]) + compress(data[9:])


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, zstd, in_two(gzip.compress), in_two(zstd),
                                  lambda data: zstd(gzip.compress(data))])
def test_any_wrapping_reads_the_same(dprof, wrap):
    (dprof.folder / "in").write_bytes(wrap(PROFILE))
    assert dprof.folded("-i", "in") == STACKS
    assert dprof.folded("-i", "-", input=wrap(PROFILE)) == STACKS
    dprof.run("report", "-i", "in", "--base", "/dev/stdin", input=wrap(PROFILE), privileged=True)


def test_a_trace_may_be_compressed(dprof, programs):
    dprof.record("--", programs.build("shares.c"))
    trace = (dprof.folder / "dprof.data").read_bytes()
    for wrap in gzip.compress, zstd:
        assert dprof.folded("-i", "-", input=wrap(trace)) == dprof.folded()


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_bad_compression_is_refused(dprof, compress):
    def error(contents):
        return dprof.error("report", "-i", "-", input=contents)

    whole = compress(PROFILE)
    assert f"offset {len(whole) - 2}" in error(whole[:-2]) and "cut short" in error(whole[:-2])
    assert "damaged" in error(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "more than 2 times over" in error(compress(compress(whole)))
    assert "expands more than 500 times" in error(compress(bytes(16 << 20)) * 256)


def test_too_large_a_file_is_refused_unread(dprof):
    (dprof.folder / "in").write_bytes(PROFILE)
    os.truncate(dprof.folder / "in", 1 << 40)
    assert "more than 2.00 GiB" in dprof.error("report", "-i", "in")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        status, headers, body = {
            "/moved": (302, {"Location": "/p"}, b""),
            "/to-file": (302, {"Location": "file:///dev/null"}, b""),
            "/to-plain": (302, {"Location": f"http://127.0.0.1:{self.server.server_port}/p"}, b""),
            "/denied": (401, {}, b"hunter2"),
            "/huge": (200, {"Content-Length": 1 << 40}, b""),
            "/cut": (200, {"Content-Length": 1000}, PROFILE),
            "/count": (200, {}, bytes(PprofFile().sample("a", len(self.server.seen)))),
        }.get(self.path.split("?")[0], (200, {}, PROFILE))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(context=None):
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def server():
    with serving() as running:
        yield running


def test_secrets_reach_the_server_and_nothing_else(dprof, server):
    url = f"http://me:hunter2@{server.address}/p?token=hunter2&gc=1#hunter2"
    assert dprof.info("-i", url)["path"] == f"http://{server.address}/p?token=...&gc=1"
    assert server.seen == [("/p?token=hunter2&gc=1",
                            "Basic " + base64.b64encode(b"me:hunter2").decode())]
    for command in (["report"], ["flame", "-o", "-"], ["report", "--base", url], ["replay"],
                    ["pack"], ["report", "--time=1s-"], ["export", "--format=folded"]):
        for source in (url, url.replace("/p?", "/denied?"), url.replace("me:", "me:x/")):
            result = dprof.run(*command, "-i", source, status=None)
            assert "hunter2" not in result.out + result.err


def test_redirects_defaults_and_failures(dprof, server):
    assert dprof.folded("-i", f"http://{server.address}/moved") == STACKS
    assert dprof.folded("-i", server.address) == STACKS
    assert server.seen[-1][0] == "/debug/pprof/profile"
    for path, cause in [("denied", "status 401"), ("huge", "limit of 2.00 GiB"),
                        ("cut", "bytes remaining"), ("to-file", '"file"')]:
        assert cause in dprof.error("report", "-i", f"http://{server.address}/{path}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "the server is running" in dprof.error("report", "-i", address)
        assert dprof.folded("-i", server.address, env={"http_proxy": address}) == STACKS


def test_the_earlier_profile_is_fetched_first(dprof, server):
    url = f"http://{server.address}/count"
    assert "1 ns before, 2 ns after" in dprof.run("diff", url, url).out


def test_certificates_are_verified(dprof):
    dprof.run_program(require("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                      "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key",
                      "-out", "certificate")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(dprof.folder / "certificate", dprof.folder / "key")
    trust = {"SSL_CERT_FILE": "certificate"}
    with serving(context) as server:
        url = f"https://{server.address}"
        assert "SSL_CERT_FILE" in dprof.error("report", "-i", url)
        assert "SSL_CERT_FILE" in dprof.error("report", "-i", url.replace("127.0.0.1", "localhost"),
                                              env=trust)
        assert not server.seen
        assert dprof.folded("-i", url, env=trust) == STACKS
        assert "weaker protocol" in dprof.error("report", "-i", f"{url}/to-plain", env=trust)


@pytest.mark.parametrize("start", [b"<html>", b"<!DOCTYPE html>", b"<!doctype html>"])
def test_a_web_page_is_called_one(dprof, start):
    assert "is a web page" in dprof.error("report", "-i", "-", input=start + b"\n<p>Log in</p>\n")
