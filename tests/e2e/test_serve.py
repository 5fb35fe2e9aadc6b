"""dprof serve: its address, its guards, its browser and its end."""
import concurrent.futures
import os
import re
import signal
import socket
import stat
import time
from pathlib import Path

import pytest

from harness import TIMEOUT_S, require
from serving import Served
from test_heap_views import write

MS = 1000000
TRACE = "0 7 7 app 30 main;parse\n2 7 8 helper 10 main;secret_plan\n"


def write_trace(dprof, text=TRACE, name="dprof.data"):
    write(dprof, text.splitlines(), name)
    return dprof.folder / name


def cpu_total(profile):
    return next(metric["total"] for metric in profile["metrics"] if metric["name"] == "cpu")


@pytest.fixture(scope="module")
def served(module_dprof):
    write_trace(module_dprof)
    with Served(module_dprof) as server:
        yield server


def test_it_listens_on_loopback_with_a_new_token_each_time(served):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", served.url)
    sockets = Path(f"/proc/{served.process.pid}/net/tcp").read_text()
    assert f" 0100007F:{served.address[1]:04X} 00000000:0000 0A " in sockets
    with Served(served.dprof) as second:
        assert second.token != served.token
        assert second.request(f"/{served.token}/").status == 403


def test_nothing_is_served_without_the_token(served):
    token = served.token
    near_misses = ["x" + token[1:], token[:-1] + "x", token[:-1], token + "0", "", f"x/{token}"]
    for path in ["/", "/data/profile", f"/?token={token}",
                 *(f"/{each}/{rest}" for each in near_misses for rest in ("", "data/profile"))]:
        reply = served.request(path)
        assert reply.status == 403, path
        assert token not in f"{reply.headers}{reply.body}" and b"secret_plan" not in reply.body
    assert b"secret_plan" in served.data("profile")


def test_the_last_slash_may_be_left_out(served):
    reply = served.request(f"/{served.token}")
    assert (reply.status, reply.headers["Location"]) == (302, f"/{served.token}/")


@pytest.mark.parametrize("host, status", [
    ("localhost", 200), ("LocalHost:9", 200), ("127.0.0.1:9", 200), ("[::1]:9", 200),
    ("stranger.test", 403), ("localhost.stranger.test", 403), ("127.0.0.1.stranger.test:9", 403),
    ("localhost:9@stranger.test", 403), ("192.0.2.1", 403), ("[::1", 403), ("", 403),
    pytest.param("x" * 5000, 403, id="long"),
])
def test_the_host_header_is_checked(served, host, status):
    assert served.request(f"/{served.token}/", Host=host).status == status


def test_a_request_without_a_host_is_refused(served):
    with socket.create_connection(served.address, TIMEOUT_S) as connection:
        connection.sendall(f"GET /{served.token}/ HTTP/1.0\r\n\r\n".encode())
        assert b" 403 " in connection.makefile("rb").readline()


@pytest.mark.parametrize("path", ["{}/", "{}/data/profile", "{}/data/none", "{}", "wrong"])
def test_every_response_has_the_safety_headers(served, path):
    headers = served.request("/" + path.format(served.token)).headers
    assert [headers[name] for name in ("Cache-Control", "Referrer-Policy", "X-Frame-Options",
                                       "X-Content-Type-Options")] == [
        "no-store", "no-referrer", "DENY", "nosniff"]
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "Access-Control-Allow-Origin" not in headers


def test_no_file_is_served(served):
    private = served.dprof.folder / "private.txt"
    private.write_text("for nobody's eyes")
    for path in ["private.txt", "dprof.data", "../private.txt", "data/../private.txt", private,
                 f"data/{private}", "data/..%2fprivate.txt", f"data/source?file={private}"]:
        assert served.request(f"/{served.token}/{path}").status == 404, path
    assert b"eyes" not in served.data("code", function=0, file=private)


def test_it_only_reads(served):
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert served.request(f"/{served.token}/", method).status == 405
    assert served.request(f"/{served.token}/", body=b"x").status == 413
    assert served.request(f"/{served.token}/", "HEAD")[::2] == (200, b"")


@pytest.mark.parametrize("name, parameters", [
    ("code", {}), ("code", {"function": "x"}), ("code", {"function": 1 << 32}),
    ("code", {"function": 999}), ("code", {"function": 0, "metric": "none"}),
    ("code", {"function": 0, "focus": "("}), ("code", {"function": 0, "threads": "1.x"}),
    ("code", {"function": 0, "hide": "(" * 30000}),
    ("code", {"function": 0, "steps": "5-2"}), ("profile", {"time": "soon"}),
    ("profile", {"time": "2s-1s"}), ("profile", {"time": f"0-{1 << 64}"}),
])
def test_a_bad_request_gets_one_line(served, name, parameters):
    assert re.fullmatch(rb".+\n", served.data(name, status=400, **parameters))


def test_requests_overlap_and_a_silent_client_holds_up_nobody(served):
    expected = served.data("profile")
    with socket.create_connection(served.address), concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert set(pool.map(served.data, ["profile"] * 32)) == {expected}


def test_the_selection_and_the_base_are_taken(dprof):
    write_trace(dprof)
    write_trace(dprof, name="before.data")
    with Served(dprof, "--focus", "parse", "--base", "before.data") as server:
        profile = server.profile()
    assert cpu_total(profile) == 30 * MS and profile["base"]["path"] == "before.data"


def test_a_range_of_time_reads_the_trace_again(dprof):
    write_trace(dprof)
    with Served(dprof) as server:
        assert cpu_total(server.profile(time=f"{1500 * MS}ns-{9000 * MS}ns")) == 10 * MS
        assert cpu_total(server.profile()) == 40 * MS


@pytest.mark.parametrize("name", ["dprof.data", "before.data"])
def test_a_file_that_has_changed_is_not_read_again(dprof, name):
    write_trace(dprof)
    write_trace(dprof, name="before.data")
    with Served(dprof, "--base", "before.data") as server:
        write_trace(dprof, "0 7 7 app 99 other\n", name)
        assert f"{name} has changed".encode() in server.data("profile", status=400, time="0-9s")


@pytest.mark.parametrize("option, total, outside", [
    ("--time=-1s", 30, "2s-3s"), ("--time=1s-", 10, "0-500ms"), ("--at=1s", 30, "2s-")])
def test_a_range_does_not_widen_the_command_lines(dprof, option, total, outside):
    write_trace(dprof, "heap 1\n" + TRACE)
    with Served(dprof, option) as server:
        assert cpu_total(server.profile(time="0-9s")) == total * MS
        assert b"outside" in server.data("profile", status=400, time=outside)


def test_standard_input(dprof):
    reader, writer = os.pipe()
    os.write(writer, write_trace(dprof, name="piped").read_bytes())
    os.close(writer)
    with open(reader) as pipe, Served(dprof, "-i", "-", stdin=pipe) as server:
        assert cpu_total(server.profile()) == 40 * MS
        assert b"cannot be read again" in server.data("profile", status=400, time="0-1ms")


def test_another_tools_profile(dprof, browser):
    (dprof.folder / "stacks").write_text("main;parse 3\nmain;print 1\n")
    with open(dprof.folder / "stacks") as file, Served(dprof, "-i", "-", stdin=file) as server:
        assert server.profile()["metrics"][0]["total"] == 4
        browser.open(server.url, "view=code")
        assert "no machine code" in browser.text(".code-message")


@pytest.mark.parametrize("form", ["{}", ":{}", "127.0.0.1:{}", "localhost:{}"])
def test_listen_names_the_port_which_is_free_again_at_once(dprof, form):
    write_trace(dprof)
    with Served(dprof, "--listen", form.format(0)) as first:
        port = first.address[1]
        assert first.request("/").status == 403
        assert "choose another port" in dprof.error("serve", "--listen", form.format(port))
    with Served(dprof, "--listen", form.format(port)) as second:
        assert second.address[1] == port and cpu_total(second.profile())


def test_the_url_has_the_address_that_was_taken_and_not_a_name_for_several(served):
    with Served(served.dprof, "--listen", "localhost") as server:
        assert server.address[0] in ("127.0.0.1", "::1") and cpu_total(server.profile())


@pytest.mark.parametrize("address", ["70000", "localhost:http", "::1", "[::1", "127.0.0.1:-1"])
def test_a_malformed_address_is_a_mistake_of_usage(dprof, address):
    assert "--listen" in dprof.error("serve", "--listen", address, status=2)


def test_no_url_is_printed_without_a_profile(dprof):
    assert "dprof.data" in dprof.error("serve")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_it_ends_cleanly_with_a_client_connected(served, number):
    server = Served(served.dprof)
    with socket.create_connection(server.address) as connection:
        connection.sendall(b"GET /unfinished")
        server.profile()
        assert server.stop(number).out == ""


def install_opener(dprof, name):
    """A browser that writes down its arguments and its environment."""
    opener = dprof.folder / name
    opener.write_text('#!/bin/sh\n{ echo "$@"; env; } >told.new && mv told.new told\n')
    opener.chmod(0o755)
    write_trace(dprof)
    return {"PATH": f"{dprof.folder}:/usr/bin:/bin", "TMPDIR": str(dprof.cache)}


def told(dprof):
    deadline = time.monotonic() + TIMEOUT_S
    while not (dprof.folder / "told").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return (dprof.folder / "told").read_text()


@pytest.mark.parametrize("name, setting, words", [
    ("xdg-open", {"DISPLAY": ":none"}, "(.*)"),
    ("mine", {"BROWSER": "mine --tab %s last:other"}, "--tab (.*) last"),
])
def test_the_browser_gets_the_token_through_a_private_file(dprof, browser, name, setting, words):
    with Served(dprof, env=install_opener(dprof, name) | setting) as server:
        assert server.token not in told(dprof)
        page = Path(re.match(words, told(dprof))[1])
        assert [stat.S_IMODE(path.stat().st_mode) for path in (page, page.parent)] == [0o600, 0o700]
        browser.driver.get(page.as_uri())  # not open(), as this page does not stay to settle
        browser.wait(lambda: browser.url.startswith(server.url), "the redirect")
        browser.reset()
    assert not page.parent.exists()


@pytest.mark.parametrize("options, setting", [(["--no-browser"], {"DISPLAY": ":none"}), ([], {})])
def test_no_browser_is_opened_unless_there_is_one_and_it_is_wanted(dprof, options, setting):
    environment = install_opener(dprof, "xdg-open") | setting | {"TMPDIR": "/nonexistent"}
    assert "browser" not in Served(dprof, *options, env=environment).stop().err
    assert not (dprof.folder / "told").exists()


@pytest.mark.parametrize("command", ["false", "no-such-browser"])
def test_a_browser_that_fails_is_told_of(served, command):
    with Served(served.dprof, env={"BROWSER": command}) as server:
        assert any(b"open the URL yourself" in line for line in server.process.stderr)
        assert cpu_total(server.profile())


def test_other_commands_do_not_load_the_server(dprof):
    needed = dprof.run_program(require("readelf"), "-d", dprof.binary).out
    assert "libc.so" in needed and not re.search("microhttpd|gnutls", needed)
