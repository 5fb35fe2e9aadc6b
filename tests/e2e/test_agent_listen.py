"""`dprof agent --listen`, asked by go tool pprof, by dprof itself and by a browser."""
import base64
import concurrent.futures
import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.parse
from pathlib import Path

import pytest

import go_pprof
from agent_run import Agent
from harness import TIMEOUT_S, require
from recording import wait_until
from serving import Reply
from test_page import stacks, visit
from tmux import Tmux

SERVICE_STATUS = 7
MOST_WAITING = 16
TOKEN = "s3cret-token"
EXACT_HEAP = "--live-heap", "--heap=1"


class Listening:
    """An agent around tests/programs/queried.c, on a port of its choice."""

    def __init__(self, agent, programs, *arguments, address=0, **options):
        self.agent = agent
        self.program = programs.build("queried.c")
        self.process = agent.start("--listen", address, "-l", "notice", *arguments, "--",
                                   self.program, "two words", stdin=subprocess.PIPE, **options)
        self.await_start(self.process)

    def await_start(self, service):
        pid, address = service.stdout.readline().split()
        self.pid, self.crunch = int(pid), int(address, 16)
        self.log = ""
        while not (found := re.search(r"listening at (\S+)\n", self.log)):
            line = self.process.stderr.readline().decode()
            assert line and "error" not in line, self.log + line
            self.log += line
        self.url = found[1]
        parts = urllib.parse.urlsplit(self.url)
        self.address = parts.hostname, parts.port

    def send(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection(*self.address, timeout=TIMEOUT_S)
        connection.request(method, path if path.startswith("/") else f"/debug/pprof/{path}", body,
                           headers)
        return connection

    def request(self, *arguments, **headers):
        return receive(self.send(*arguments, **headers))

    def allocate(self, kept, dropped):
        self.process.stdin.write(b"%d %d\n" % (kept, dropped))
        self.process.stdin.flush()
        assert self.process.stdout.readline() == b"done\n"

    def child(self, name):
        """Its folder in /proc."""
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text()
        folders = [Path("/proc", child) for child in children.split()]
        return next(folder for folder in folders if (folder / "comm").read_text() == f"{name}\n")

    def await_waiting(self, count):
        """Until that many clients are connected, and each has been put through to the worker."""
        descriptors = self.child("dprof-listener") / "fd"
        idle = 3  # the port, the way to the worker, and the windows from it

        def sockets():
            with contextlib.suppress(FileNotFoundError):
                return sum(os.readlink(fd).startswith("socket:") for fd in descriptors.iterdir())

        wait_until(lambda: sockets() == idle + 2 * count)

    def finish(self):
        return self.log + self.agent.finish(self.process, SERVICE_STATUS, b"").err


class Attached(Listening):
    """The same for an agent that finds the program running."""

    def __init__(self, agent, programs):
        self.program = programs.build("queried.c")
        service = agent.dprof.start_program(self.program, "two words", stdin=subprocess.PIPE)
        service.stdout.peek()
        self.process = agent.start("--listen", 0, "-l", "notice", "-p", service.pid)
        self.await_start(service)


def receive(connection):
    try:
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())
    finally:
        connection.close()


def refusal(reply, status):
    """The message, which pprof prints only if it comes in this form."""
    assert reply.status == status, reply.body
    assert reply.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert reply.headers["X-Go-Pprof"] == "1"
    assert "Content-Disposition" not in reply.headers
    assert re.fullmatch(rb".+\n", reply.body)
    return reply.body.decode()


def save(dprof, reply, name):
    assert reply.status == 200, reply.body
    assert reply.headers["Content-Type"] == "application/octet-stream"
    assert reply.headers["Content-Disposition"] == f'attachment; filename="{name}"'
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert "Content-Encoding" not in reply.headers and reply.body.startswith(b"\x1f\x8b")
    (dprof.folder / "profile.pb.gz").write_bytes(reply.body)


def sample_types(dprof):
    return re.search(r"Samples:\n(.*)", go_pprof.pprof(dprof, "-raw").out)[1].split()


def own_values(dprof, index):
    """Those of the program's two sites, with their signs."""
    text = go_pprof.pprof(dprof, "-top", "-nodefraction=0", f"-sample_index={index}").out
    rows = re.findall(r"^ *(-?\d+) .*% +(keep|prepare)$", text, re.M)
    return {name: int(value) for value, name in rows if int(value)}


def fetch_with_go(dprof, url, *options, status=0):
    return dprof.run_program(require("go"), "tool", "pprof", "-top", *options, url, status=status)


@pytest.fixture(scope="module")
def service(module_dprof, programs):
    running = Listening(Agent(module_dprof), programs, *EXACT_HEAP, "--wall", "-u", "500ms")
    yield running
    running.finish()


def test_go_tool_pprof_takes_a_cpu_profile(service, dprof):
    assert service.address[0] == "127.0.0.1"
    shown = fetch_with_go(dprof, f"localhost:{service.address[1]}", "-seconds=1").out
    assert re.search(r"^Type: cpu$", shown, re.M) and re.search(r"Duration: 1(\.\d+)?s", shown)
    assert re.search(r"cum%\n.* crunch\n", shown)


def test_requests_overlap_and_each_has_its_own_kind_and_length(service, dprof):
    longer, wall = service.send("profile?seconds=2"), service.send("wall?seconds=1")
    cpu = dprof.folded("-i", f"{service.url}debug/pprof/profile?seconds=1")
    cpu.assert_share("_start;**;main;crunch;**", 70)
    save(dprof, receive(wall), "wall")
    assert "wall/nanoseconds[dflt]" in sample_types(dprof)
    totals = {name: total for name, (_, total) in go_pprof.top(dprof).items()}
    assert totals["nap"] and totals["crunch"]
    save(dprof, receive(longer), "profile")
    assert sample_types(dprof) == ["samples/count", "cpu/nanoseconds[dflt]"]
    assert re.search(r"Duration: 2(\.\d+)?s", go_pprof.pprof(dprof, "-top").out)


def test_the_heap_its_history_and_its_change(agent, programs, dprof):
    service = Listening(agent, programs, "--heap=1", "-u", "300ms")
    service.allocate(5, 2)
    deltas = {name: service.send(f"{name}?seconds=600") for name in ("heap", "allocs")}
    service.await_waiting(2)
    assert service.request("profile?seconds=1").status == 200  # those have begun, and windows ended
    service.allocate(30, 10)
    for name, default in ("heap", "inuse_space"), ("allocs", "alloc_space"):
        save(dprof, service.request(f"{name}?gc=1"), name)
        assert sample_types(dprof) == [
            f"{kind}/{unit}" + "[dflt]" * (kind == default) for kind, unit in [
                ("alloc_objects", "count"), ("alloc_space", "bytes"),
                ("inuse_objects", "count"), ("inuse_space", "bytes")]]
    assert own_values(dprof, "inuse_objects") == {"keep": 35, "prepare": 38}
    assert own_values(dprof, "alloc_objects") == {"keep": 35, "prepare": 50}
    live = dprof.folded("-i", f"{service.url}debug/pprof/heap")
    assert live.value("**;main;keep") == 3500
    text = service.request("heap?debug=1")
    assert text.headers["Content-Type"].startswith("text/plain")
    (dprof.folder / "profile.pb.gz").write_bytes(text.body)
    assert own_values(dprof, "inuse_objects") == {"keep": 35, "prepare": 38}
    start, end = re.search(rb"^(\w+)-(\w+) r-xp .*/queried$", text.body, re.M).groups()
    assert int(start, 16) <= service.crunch < int(end, 16)

    service.finish()  # which cuts the stretches short
    for name, connection in deltas.items():
        save(dprof, receive(connection), f"{name}-delta")
        assert own_values(dprof, "inuse_objects") == {"keep": 30, "prepare": -10}
        assert own_values(dprof, "alloc_objects") == {"keep": 30}
    assert "pprof::base" not in go_pprof.pprof(dprof, "-raw").out


def test_the_index_the_command_line_and_symbols(service):
    index = service.request("")
    assert index.headers["Content-Type"] == "text/html; charset=utf-8"
    assert re.findall(r'href="(\w+)"', index.body.decode()) == [
        "profile", "wall", "heap", "allocs", "cmdline", "symbol"]
    assert service.request("/debug/pprof").headers["Location"] == "pprof/"
    assert service.request("cmdline").body == os.fsencode(service.program) + b"\0two words"
    assert service.request("symbol").body == b"num_symbols: 1\n"
    addresses = f"{service.crunch:#x}+0x10+junk++{service.crunch + 1}+{2 ** 70:#x}"
    named = b"num_symbols: 1\n%#x crunch\n%#x crunch\n" % (service.crunch, service.crunch + 1)
    assert service.request(f"symbol?{addresses}").body == named
    assert service.request("symbol", "POST", addresses).body == named


def test_errors_have_the_form_that_pprof_prints(service, dprof):
    for path, status, words in [
            ("goroutine", 404, "unknown profile"), ("/elsewhere", 404, "no such page"),
            ("/windows/1/data/profile", 404, "reload"), ("/windows/x/", 404, "no such page"),
            ("heap?seconds=0", 400, "positive"), ("allocs?seconds=-1", 400, "positive"),
            ("heap?seconds=1.5", 400, "positive"), ("heap?seconds=1&debug=1", 400, "debug"),
            ("profile?seconds=601", 400, "at most 600"), (f"wall?seconds={2 ** 70}", 400, "600")]:
        assert words in refusal(service.request(path), status), path
    assert "--listen-token" in refusal(service.request("cmdline", Host="rebound.example"), 403)
    assert "GET" in refusal(service.request("heap", "PUT"), 405)
    assert "large" in refusal(service.request("symbol", "POST", **{"Content-Length": 1 << 20}), 413)
    failed = fetch_with_go(dprof, f"{service.url}debug/pprof/profile?seconds=601", status=None)
    assert failed.status and "at most 600 seconds" in failed.err
    assert "unknown profile" in dprof.error("report", "-i", f"{service.url}debug/pprof/mutex")


def test_waiting_is_capped_and_a_client_that_hangs_up_makes_room(service):
    service.await_waiting(0)
    waiting = [service.send("profile?seconds=600") for _ in range(MOST_WAITING)]
    service.await_waiting(MOST_WAITING)
    assert "being taken" in refusal(service.request("heap"), 503)
    assert service.request("cmdline").status == 200
    for connection in waiting:
        connection.close()
    service.await_waiting(0)
    assert service.request("heap").status == 200


def test_what_is_not_recorded_and_an_end_with_clients_waiting(agent, programs):
    service = Listening(agent, programs, "--preset", "cpu_only")
    assert "--wall" in refusal(service.request("wall"), 404)
    assert "--heap" in refusal(service.request("heap"), 404)
    assert b'href="heap"' not in service.request("").body
    waiting = service.send("profile?seconds=600")
    service.await_waiting(1)
    with socket.create_connection(service.address) as silent:
        assert service.request("profile?seconds=1").status == 200
        service.process.send_signal(signal.SIGTERM)
        assert receive(waiting).status == 200
        assert silent.recv(1) == b""
    agent.finish(service.process, None)


def test_serving_goes_on_with_the_next_worker(agent, programs):
    service = Listening(agent, programs, "-u", "200ms")
    waiting = service.send("profile?seconds=600")
    service.await_waiting(1)
    assert service.request("profile?seconds=1").status == 200
    os.kill(int(service.child("dprof-worker").name), signal.SIGKILL)
    assert "the recorder is not running" in refusal(receive(waiting), 500)
    last = service.request("/").headers["Location"]
    wait_until(lambda: service.request("/").headers["Location"] != last)
    assert service.request(f"/{service.request('/').headers['Location']}data/profile").status == 200
    service.finish()


def test_a_token_is_asked_for_everywhere_and_shown_nowhere(agent, programs, dprof, browser):
    service = Listening(agent, programs, "-l", "debug", "-u", "500ms",
                        env={"DPROF_LISTEN_TOKEN": TOKEN})
    assert TOKEN.encode() not in Path(f"/proc/{service.pid}/environ").read_bytes()

    def basic(password):
        return "Basic " + base64.b64encode(f"me:{password}".encode()).decode()

    for path in "/", "", "heap", "cmdline", "symbol", "/windows/1/data/profile":
        reply = service.request(path)
        assert "token" in refusal(reply, 401) and "Basic" in reply.headers["WWW-Authenticate"]
    for wrong in basic(""), basic(TOKEN[:-1]), f"Bearer {TOKEN}x", "Bearer ", "Basic !", TOKEN:
        refusal(service.request("cmdline", Authorization=wrong), 401)
    for right in basic(TOKEN), f"Bearer {TOKEN}":
        assert service.request("cmdline", Authorization=right).status == 200
        assert service.request("cmdline", Authorization=right, Host="app.prod.svc").status == 200
    refusal(service.request("cmdline", Host="app.prod.svc"), 401)
    url = service.url.replace("//", f"//dprof:{TOKEN}@")
    assert "crunch" in fetch_with_go(dprof, url, "-seconds=1").out
    info = dprof.run("info", "-i", f"{url}debug/pprof/allocs")
    tui = Tmux(dprof, f"dprof tui -i '{url}debug/pprof/profile?seconds=1'")
    assert TOKEN not in tui.wait_for("crunch")
    assert "the token is missing" in dprof.error("info", "-i", f"{service.url}debug/pprof/allocs")
    assert any("crunch" in path for path in stacks(visit(browser, url)))
    browser.run("changeState({ inverted: true })")
    assert "#" in browser.url
    browser.reset()
    assert TOKEN not in info.out + info.err + service.finish()


def test_the_page_keeps_its_windows_until_it_is_loaded_again(agent, programs, browser):
    service = Listening(agent, programs, *EXACT_HEAP, "-u", "300ms", "--listen-windows", 3)
    service.allocate(7, 0)
    assert service.request("profile?seconds=2").status == 200
    page = visit(browser, service.url, "metric=live-count")
    assert re.fullmatch(rf"{service.url}windows/\d+/#metric=live-count", page.url)

    def kept():
        return sum(value for path, value in stacks(page).items() if path[-1] == "keep")

    assert kept() == 7  # once, though each of the windows has them
    assert 0.6e9 < page.run("return loadProfile().then((profile) => profile.duration)") < 2e9
    service.allocate(4, 0)
    assert service.request("profile?seconds=1").status == 200
    assert kept() == 7
    page.wait(lambda: page.reload() or kept() != 7, "a window with the new blocks")
    assert kept() == 11
    page = visit(browser, service.url, "metric=cpu")
    assert any("crunch" in path for path in stacks(page))
    page.screenshot("agent")
    browser.reset()
    service.finish()


def test_every_kind_of_request_at_once_while_windows_come(agent, programs):
    service = Listening(agent, programs, *EXACT_HEAP, "--upload-period", 1)

    def ask(path):
        reply = service.request(path)
        if reply.status == 302:
            reply = service.request(f"/{reply.headers['Location']}data/profile")
        return reply.status

    paths = ["/", "heap", "allocs", "profile?seconds=1", "cmdline", "/debug/pprof/"]
    with concurrent.futures.ThreadPoolExecutor(len(paths)) as pool:
        statuses = list(pool.map(ask, paths * 2))
    assert set(statuses) == {200}
    service.finish()


def test_the_page_does_not_wait_for_the_first_window(agent, programs, browser):
    service = Listening(agent, programs, "-u", "1h")
    for _ in range(2):  # it computes between two lines
        service.allocate(0, 0)
    assert any("crunch" in path for path in stacks(visit(browser, service.url)))
    browser.reset()
    service.finish()


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_clock_that_steps(agent, programs, dprof, step):
    library = programs.build("agent/stepped_clock.c", "-shared", "-fPIC", f"-DSTEP={step}")
    env = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    service = Listening(agent, programs, "--preset", "cpu_only", "-u", "200ms",
                        "--trace-dir", "kept", env=env)
    assert service.request("profile?seconds=1").status == 200
    (dprof.folder / "step").touch()
    assert service.request("profile?seconds=1").status == 200
    page = service.request("/").headers["Location"]
    shown = json.loads(service.request(f"/{page}data/profile").body.split(b"\0")[0])
    assert 0.2e9 < shown["duration"] < (max(step, 0) + TIMEOUT_S) * 1e9
    service.finish()
    files = list((dprof.folder / "kept").iterdir())
    assert len(files) > 2
    for path in files:
        named = int(re.search(r"-(\d+)ms-", path.name)[1]) * 1e6
        assert abs(named - dprof.info("-i", path)["duration_ns"]) < 0.11e9


def test_many_windows_need_no_high_limit_on_open_files(agent, programs):
    service = Listening(agent, programs, "-u", "20ms", "--listen-windows", 40,
                        before=[require("prlimit"), "--nofile=64:"])
    descriptors = service.child("dprof-listener") / "fd"
    wait_until(lambda: len(os.listdir(descriptors)) > 45)
    page = service.request("/")
    assert page.status == 302, page.body
    assert service.request(f"/{page.headers['Location']}data/profile").status == 200
    service.finish()


def test_a_running_process_is_served(agent, programs, dprof):
    service = Attached(agent, programs)
    assert service.request("cmdline").body == os.fsencode(service.program) + b"\0two words"
    assert service.request(f"symbol?{service.crunch:#x}").body.endswith(b" crunch\n")
    cpu = dprof.folded("-i", f"{service.url}debug/pprof/profile?seconds=1")
    cpu.assert_share("_start;**;main;crunch;**", 70)
    assert "--heap" in refusal(service.request("allocs"), 404)
    service.process.terminate()
    agent.finish(service.process)


def test_loopback_of_ipv6(agent, programs, dprof):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    service = Listening(agent, programs, address="[::1]:0")
    assert service.url == f"http://[::1]:{service.address[1]}/"
    dprof.run("info", "-i", f"{service.url}debug/pprof/allocs")
    refusal(service.request("cmdline", Host="[2001:db8::1]:6060"), 403)
    assert "whoever can reach" not in service.finish()


# The service is the client, as nothing else is in its network namespace.
ASK_BY_NAMES = """
import fcntl, http.client, socket, struct, time
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
while socket.socket().connect_ex(("127.0.0.2", 6060)):
    time.sleep(0.01)
for host in "10.1.2.3:6060", socket.gethostname(), "app.prod.svc:6060":
    for token in {}, {"Authorization": "Bearer %s"}:
        connection = http.client.HTTPConnection("127.0.0.2", 6060)
        connection.request("GET", "/debug/pprof/", headers={"Host": host} | token)
        print(connection.getresponse().status)
""" % TOKEN


@pytest.mark.parametrize("env, statuses", [({}, "200 200 200 200 403 403"),
                                           ({"DPROF_LISTEN_TOKEN": TOKEN}, "401 200 " * 3)])
def test_every_address(agent, dprof, env, statuses):
    result = agent.run("--listen", "0.0.0.0:6060", "--preset", "cpu_only", "--", sys.executable,
                       "-c", ASK_BY_NAMES, env=env, before=dprof.in_namespace("--net"))
    assert result.out.split() == statuses.split()
    assert ("whoever can reach" in result.err) == (not env)


def test_the_service_runs_though_the_port_is_taken(agent, programs):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        process = agent.start("--listen", holder.getsockname()[1], "--",
                              programs.build("queried.c"), stdin=subprocess.PIPE)
        assert process.stdout.readline()
        assert b"choose another port" in process.stderr.readline()
        agent.finish(process, SERVICE_STATUS, b"")
    assert "is no address" in agent.error("--listen", "a:b:c", "--", "true")
