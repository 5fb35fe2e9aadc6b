"""Other tools' readers of what `dprof export` writes. Each fails on any complaint."""
import collections
import dataclasses
import decimal
import json
import re
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, TIMEOUT_S, missing, require
from stacks import MARK, Stacks

NPM_FOLDER = ROOT / "build/npm"
NPM_VERSIONS = {"speedscope": "1.25.0", "stackvis": "0.5.0", "carrier": "0.1.7"}


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, timeout=TIMEOUT_S, **options)
    assert (result.returncode, result.stderr) == (0, b""), result.stderr[-2000:].decode()
    return result.stdout.decode()


def fetch(package):
    """Unpacks just that package, without those that only its command line needs."""
    if (NPM_FOLDER / package).is_dir():
        return
    NPM_FOLDER.mkdir(parents=True, exist_ok=True)
    wanted = f"{package}@{NPM_VERSIONS[package]}"
    with tempfile.TemporaryDirectory(dir=NPM_FOLDER) as folder:
        if subprocess.run([require("npm"), "pack", "--silent", "--fetch-retries=0", wanted],
                          cwd=folder, capture_output=True).returncode:
            missing(f"npm cannot fetch {wanted}")
        run("tar", "xf", *Path(folder).glob("*.tgz"), cwd=folder)
        Path(folder, "package").rename(NPM_FOLDER / package)


def in_node(tool, path):
    return json.loads(run(require("node"), Path(__file__).with_suffix(".js"), tool, path,
                          env={"NODE_PATH": str(NPM_FOLDER)}))


def summed(stretches):
    stacks = Stacks()
    for stack, value in stretches:
        stacks[tuple(stack)] += value
    return stacks


def unmarked(folded):
    return summed(([re.sub(MARK + "$", "", frame) for frame in stack], value)
                  for stack, value in folded.items())


def speedscope(path):
    """Profiles with a name, a unit and stretches. It reads the formats of other tools too."""
    fetch("speedscope")
    return in_node("speedscope", path)


def stackvis(path):
    """Collapses perf's text. It counts samples, and puts the thread's name before each frame."""
    fetch("stackvis")
    fetch("carrier")
    return summed(([frame.split("`")[-1] for frame in stack], 1)
                  for stack in in_node("stackvis", path))


def callgrind_annotate(path, *options, cwd=None):
    return run(require("callgrind_annotate"), "--threshold=100", *options, path, cwd=cwd)


def callgrind_costs(path, *options):
    """The first event's cost by function, without its file and object."""
    text = callgrind_annotate(path, "--auto=no", "--show-percs=no", *options)
    costs = collections.Counter()
    for cost, name in re.findall(r"^ *([\d,]+) .*?:(.+?)(?: \[\S+\])?$",
                                 text.split("file:function")[1], re.MULTILINE):
        costs[name] += int(cost.replace(",", ""))
    return +costs


def graphviz(path):
    """The lines of text that are drawn: in the heading, by box, and by arrow."""
    graph = json.loads(run(require("dot"), "-Tjson", path))

    def lines(item):
        return [step["text"].strip() for step in item.get("_ldraw_", []) if step["op"] == "T"]

    boxes = [lines(box) for box in graph.get("objects", [])]
    arrows = {(boxes[edge["tail"]][0], boxes[edge["head"]][0]):
              lines(edge) + ([edge["style"]] if "style" in edge else [])
              for edge in graph.get("edges", [])}
    return lines(graph), {name: rest for name, *rest in boxes}, arrows


@dataclasses.dataclass
class Slice:
    name: str
    category: str
    tid: int
    start: int  # in ns
    args: dict
    end: int = None


class ChromeTrace:
    """Stands in for Perfetto, and requires what its documentation does: slices nest on a thread."""

    def __init__(self, path):
        self.slices, self.instants, self.counters = [], [], []
        self.names = {"thread_name": {}, "process_name": {}}
        self.stacks = collections.defaultdict(Stacks)  # self time, by category
        self.open, self.times = collections.defaultdict(list), {}
        for event in json.loads(path.read_text(), parse_float=decimal.Decimal)["traceEvents"]:
            assert [type(event[key]) for key in ("pid", "tid", "name")] == [int, int, str]
            event["ns"] = int(event["ts"] * 1000)
            assert event["ns"] == event["ts"] * 1000 >= 0
            {"B": self.pass_edge, "E": self.pass_edge, "I": self.instants.append,
             "C": self.counters.append, "M": self.name}[event["ph"]](event)
        assert not any(self.open.values())

    def name(self, event):
        names = self.names[event["name"]]
        assert event["tid"] not in names
        names[event["tid"]] = event["args"]["name"]

    def pass_edge(self, event):
        track, now = (event["pid"], event["tid"]), event["ns"]
        stack, elapsed = self.open[track], now - self.times.get(track, 0)
        assert elapsed >= 0
        self.times[track] = now
        if stack and elapsed:
            self.stacks[stack[-1].category][tuple(each.name for each in stack)] += elapsed
        if event["ph"] == "B":
            stack.append(Slice(event["name"], event["cat"], track[1], now, event.get("args", {})))
            self.slices.append(stack[-1])
        else:
            ended = stack.pop()
            assert ended.name == event["name"]
            ended.end = now
            ended.args |= event.get("args", {})
