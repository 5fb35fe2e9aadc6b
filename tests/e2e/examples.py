"""Finds the dprof commands in a page, and runs them on nothing but what the test set up."""
import gzip
import http.server
import re
import shlex
import signal
import threading

from agent_run import Agent
from harness import ROOT
from recording import wait_until
from serving import Served
from tmux import Tmux

# What may feed dprof in a pipeline. Nothing goes through a shell unchecked.
FEEDERS = [["perf", "script"]]
BEYOND_THE_TEST = re.compile(r"-[A-Za-z]*a[A-Za-z]*|--all|--global|--cgroup(=.*)?")
ADDRESS = re.compile(r"://|localhost|:\d+(/|$)")


def shown_lines(page):
    """The lines of a page's code blocks, and the cells of a manual's tables."""
    text = (ROOT / page).read_text()
    if page.endswith(".md"):
        blocks = re.findall(r"^```sh\n(.*?)^```|^\$ ([^\n]*)", text, re.M | re.S)
        blocks = [script or typed for script, typed in blocks]
    else:
        text = re.sub(r"\\(f[BIRP]|[&%])", "", text).replace("\\-", "-").replace("\\(aq", "'")
        text = text.replace("\\e", "\\")
        blocks = re.findall(r"^\.(?:EX|nf|TS)\n(.*?)^\.(?:EE|fi|TE)$", text, re.M | re.S)
    return [line.removeprefix("$ ") for block in blocks for line in re.split(r"[\t\n]", block)]


def examples_in(page):
    return [line for line in shown_lines(page) if re.match(r"([^*]*\s)?dprof\s", line)]


def split_example(example):
    """The words before dprof, its arguments, and the rest from the shell's next operator on."""
    words = shlex.split(example, comments=True)
    start = words.index("dprof")
    end = next((at for at in range(start, len(words)) if words[at][:1] in tuple("|&<>")), None)
    return words[:start], words[start + 1:end], words[end:] if end else []


class ProfileServer(http.server.HTTPServer):
    """Answers every request with one file, on a free loopback port."""

    def __init__(self, body):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(body)

        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Reader:
    """Types examples as a page's reader would, with the test's own process and server.

    The process is ./prog. `function` is what a full-screen view must come to show.
    """

    def __init__(self, dprof, address, function):
        self.dprof = dprof
        self.pid = None
        self.address = address
        self.function = function

    def run(self, example):
        """All that it showed, and the files that it wrote. What follows dprof is not run."""
        feeder, arguments, rest = split_example(example)
        arguments = self.adapt(arguments)
        options = {}
        if rest == ["&"]:
            self.start_recording(*arguments)
            return ""
        if rest[:1] == ["<"]:
            with open(self.dprof.folder / rest[1]) as source:
                return self.run_command(*arguments, stdin=source)
        if feeder:
            assert feeder[-1] == "|" and feeder[:-1] in FEEDERS, "add it to FEEDERS"
            options["input"] = self.dprof.run_program(*feeder[:-1]).stdout
        before = self.files()
        shown = self.run_command(*arguments, **options)
        for path, _ in self.files() - before:
            contents = path.read_bytes()
            contents = gzip.decompress(contents) if path.suffix == ".gz" else contents
            shown += contents.decode(errors="replace")
        return shown

    def adapt(self, words):
        """Puts in the test's process, server and duration, and refuses any other target."""
        adapted = []
        for previous, word in zip([""] + words, words):
            assert not BEYOND_THE_TEST.fullmatch(word), "it would record others' processes"
            assert not re.search(r"^[|&;<>]|[$`]", word), "shell syntax is not run"
            assert not re.match(r"-[A-Za-z]+p$|-[A-Za-z]*p.|--pid=", word), "write -p PID"
            if previous in ("-p", "--pid", "snapshot"):
                word = self.pid or self.start_service()
            elif previous == "--duration":
                word = "1h"  # record_running ends it
            elif ADDRESS.search(word):
                url = re.fullmatch(r"(http://)?localhost:6060(/.*)?", word)
                assert url, "only localhost:6060 has a stand-in"
                word = f"{url[1] or ''}{self.address}{url[2] or ''}"
            adapted.append(word)
        return adapted

    def start_service(self):
        self.rounds = self.dprof.folder.parent / "rounds"
        runtime = {"LD_PRELOAD": str(self.dprof.binary.with_name("libdprof.so"))}  # for -p --heap
        with open(self.rounds, "wb") as rounds:
            service = self.dprof.start_program("./prog", "forever", stdout=rounds, env=runtime)
        self.pid = str(service.pid)
        wait_until(self.rounds.read_bytes)
        return self.pid

    def start_recording(self, *arguments):
        """Returns once it records. Later examples' process is then the recorded one."""
        recorder = self.dprof.start(*arguments, *([] if "-p" in arguments else ["forever"]))
        self.pid = self.pid or str(recorder.pid)
        wait_until(lambda: recorder.poll() is not None or
                   not self.dprof.run("snapshot", recorder.pid, status=None).status)
        assert recorder.poll() is None, self.dprof.finish(recorder, None).err
        return recorder

    def record_running(self, *arguments):
        """Presses Ctrl-C after some rounds of the service."""
        recorder = self.start_recording("record", *arguments)
        enough = self.rounds.stat().st_size + 5
        wait_until(lambda: self.rounds.stat().st_size >= enough)
        recorder.send_signal(signal.SIGINT)
        return self.dprof.finish(recorder)

    def files(self):
        return {(path, path.stat().st_mtime_ns) for path in self.dprof.folder.iterdir()
                if path.is_file()}

    def run_command(self, command, *arguments, **options):
        if command in ("agent", "upload"):
            result = Agent(self.dprof).run("--dry-run", *arguments, command=command)
        elif command == "record" and "-p" in arguments:
            result = self.record_running(*arguments)
        elif command in ("tui", "top"):
            return self.browse(command, *arguments)
        elif command == "serve":
            assert not any(word.startswith("--listen") for word in arguments)
            with Served(self.dprof, *arguments, **options) as served:
                return " ".join(served.profile()["functions"]["labels"])
        else:
            result = self.dprof.run(command, *arguments, **options)
        return result.out + result.err

    def browse(self, *arguments):
        terminal = Tmux(self.dprof, f"dprof {shlex.join(arguments)}; echo status $?.", columns=120)
        if arguments[0] == "top":  # its tree opens along whatever came first
            wait_until(lambda: re.search("3 Functions|status ", terminal.screen()))
            terminal.press("3")
        wait_until(lambda: re.search(f"{self.function}|status ", terminal.screen()))
        screen = terminal.screen()
        terminal.press("q")
        ended = terminal.wait_for("status ")
        assert "status 0." in ended, ended
        return screen
