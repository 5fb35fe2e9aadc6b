"""Names come from the target. Whatever bytes they hold, they stay text in every output."""
import csv
import io
import re
from xml.etree import ElementTree

import pytest

import consumers
from go_pprof import pprof, top

HOSTILE = b'=<&";\n\x1b[2J\xff,x'
ESCAPED = r'=<&";\x0a\x1b[2J\xff,x'
IN_JSON = '=<&";\n\x1b[2J\\xff,x'
GROUPS = ["function", "line", "file", "module", "thread", "process"]
CONTROL_CODE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f]")


@pytest.fixture(scope="module")
def hostile(module_dprof, programs):
    """A trace in which the program, its thread, a function and its source file have that name."""
    code = programs.build("placeholders.c").read_bytes()
    program = module_dprof.folder / HOSTILE.decode(errors="surrogateescape")
    program.write_bytes(re.sub(rb"[FST]_PLACEHOLDER", lambda _: HOSTILE, code))
    program.chmod(0o755)
    assert not CONTROL_CODE.search(module_dprof.record("--", program).err)
    return module_dprof


@pytest.mark.parametrize("view", [
    "graph", "graph --inverted --by=thread", "info", *(f"report --by={by}" for by in GROUPS)])
def test_text(hostile, view):
    shown = re.sub(r"\x1b\[\d+m", "", hostile.on_terminal(*view.split(), columns=200).out)
    for text in (hostile.run(*view.split()).out, shown):
        assert ESCAPED in text.split("\n\n", 1)[1]
        assert not CONTROL_CODE.search(text)


@pytest.mark.parametrize("group", GROUPS)
def test_json_and_csv(hostile, group):
    assert hostile.report("--by", group)["rows"][0]["name"].removeprefix("/") == IN_JSON
    text = hostile.run("report", "--format=csv", "--by", group).out
    assert not CONTROL_CODE.search(text)
    header, *rows = csv.reader(io.StringIO(text))
    assert rows[0][0] == ("/" if group == "file" else "'") + ESCAPED
    assert all(len(row) == len(header) for row in rows)
    assert [field for row in rows for field in row if field.startswith("=")] == []


def test_info_as_data(hostile):
    assert hostile.info()["modules"][0]["name"] == IN_JSON
    _, row = csv.reader(io.StringIO(hostile.run("info", "--format=csv").out))
    assert not CONTROL_CODE.search("".join(row))


def test_folded(hostile):
    name = ESCAPED.replace(";", ":")
    hostile.folded("--by=thread").assert_share(f"{name} [*];_start;**;main;{name}", 80)


def test_pprof(hostile):
    hostile.run("export-pprof")
    assert ESCAPED in top(hostile)
    raw = pprof(hostile, "-raw").out
    assert f"thread:[{ESCAPED}]" in raw
    assert f"{ESCAPED} /{ESCAPED}:" in raw
    assert not CONTROL_CODE.search(raw)


def export(hostile, format):
    hostile.run("export", "--format", format, "-o", format)
    assert not CONTROL_CODE.search((hostile.folder / format).read_text().replace("\n\t", "\n"))
    return hostile.folder / format


def test_speedscope_and_chrome(hostile):
    (profile,) = consumers.speedscope(export(hostile, "speedscope"))
    assert profile["name"].startswith(IN_JSON)
    assert IN_JSON in consumers.summed(profile["stretches"]).names()
    trace = consumers.ChromeTrace(export(hostile, "chrome"))
    assert IN_JSON in trace.stacks["sample"].names()
    assert list(trace.names["thread_name"].values()) == [IN_JSON]


def test_callgrind_and_perf_script(hostile):
    assert ESCAPED in consumers.callgrind_costs(export(hostile, "callgrind"))
    profiles = consumers.speedscope(export(hostile, "perf-script"))
    assert ESCAPED in consumers.summed(profiles[-1]["stretches"]).names()


def test_dot(hostile):
    path = export(hostile, "dot")
    assert ESCAPED in consumers.graphviz(path)[1]
    svg = ElementTree.fromstring(consumers.run("dot", "-Tsvg", path))
    tips = [link.get("{http://www.w3.org/1999/xlink}title") for link in svg.iter()]
    assert f"{ESCAPED} in {ESCAPED}" in tips


def test_flame_graph(hostile):
    svg = ElementTree.fromstring(hostile.run("flame", "--by=thread", "-o", "-").out)
    assert ESCAPED in [text.strip() for text in svg.itertext()]


def test_they_can_be_selected(hostile):
    assert hostile.folded("--comm", HOSTILE) == hostile.folded()
    assert "Callers" in hostile.run("graph", HOSTILE).out


def test_messages(hostile):
    assert ESCAPED in hostile.error("report", "-i", b"absent" + HOSTILE)
    assert ESCAPED in hostile.error("graph", b"absent" + HOSTILE * 2)
