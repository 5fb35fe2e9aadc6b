"""Finds the dprof commands in a page, and runs them on nothing but what the test set up."""
import gzip
import http.server
import re
import shlex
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
        blocks = re.findall(r"^```(?:sh|console)\n(.*?)^```", text, re.M | re.S)
    else:
        text = re.sub(r"\\(f[BIRP]|[&%])", "", text).replace("\\-", "-").replace("\\(aq", "'")
        blocks = re.findall(r"^\.(?:EX|nf|TS)\n(.*?)^\.(?:EE|fi|TE)$", text, re.M | re.S)
    return [line.removeprefix("$ ") for block in blocks for line in re.split(r"[\t\n]", block)]


def examples_in(page):
    return [line for line in shown_lines(page) if re.search(r"(^|\s)dprof\s", line)]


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

    `function` is what a full-screen view must come to show.
    """

    def __init__(self, dprof, pid, address, function):
        self.dprof = dprof
        self.pid = str(pid)
        self.address = address
        self.function = function

    def run(self, example):
        """All that it showed, and the files that it wrote."""
        words = shlex.split(example, comments=True)
        start = words.index("dprof")
        feeder, arguments = words[:start], self.adapt(words[start + 1:])
        options = {}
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
        """Puts in the test's process, server and patience, and refuses any other target."""
        adapted = []
        for previous, word in zip([""] + words, words):
            assert not BEYOND_THE_TEST.fullmatch(word), "it would record others' processes"
            assert not re.search(r"[|&;<>$`]", word), "shell syntax is not run"
            assert not re.match(r"-[A-Za-z]+p$|-[A-Za-z]*p.|--pid=", word), "write -p PID"
            if previous in ("-p", "--pid", "snapshot"):
                word = self.pid
            elif previous == "--duration":
                word = "300ms"
            elif ADDRESS.search(word):
                url = re.fullmatch(r"(http://)?localhost:6060(/.*)?", word)
                assert url, "only localhost:6060 has a stand-in"
                word = f"{url[1] or ''}{self.address}{url[2] or ''}"
            adapted.append(word)
        return adapted

    def files(self):
        return {(path, path.stat().st_mtime_ns) for path in self.dprof.folder.iterdir()
                if path.is_file()}

    def run_command(self, command, *arguments, **options):
        if command in ("agent", "upload"):
            result = Agent(self.dprof).run("--dry-run", *arguments, command=command)
        elif command in ("tui", "top"):
            return self.browse(command, *arguments)
        elif command == "serve":
            assert not any(word.startswith("--listen") for word in arguments)
            with Served(self.dprof, *arguments) as served:
                return " ".join(served.profile()["functions"]["labels"])
        else:
            result = self.dprof.run(command, *arguments, **options)
        return result.out + result.err

    def browse(self, *arguments):
        terminal = Tmux(self.dprof, f"dprof {shlex.join(arguments)}; echo status $?.", columns=120)
        wait_until(lambda: re.search(f"{self.function}|status ", terminal.screen()))
        screen = terminal.screen()
        terminal.press("q")
        ended = terminal.wait_for("status ")
        assert "status 0." in ended, ended
        return screen
