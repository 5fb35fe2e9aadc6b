"""The fields of JSON and CSV, which scripts rely on."""
import json
import re
import shutil

import pytest

from harness import ROOT
from test_usage import manual

TRACES = sorted(path.name for path in (ROOT / "tests/fixtures/v1").iterdir())
REPORTS = [
    *(f"-i cpu.data --by {group}" for group in ["line", "file", "module", "thread", "process"]),
    "-i calls.data --metric time", "-i syscalls.data", "-i heap-exact.data --metric live-bytes",
    "-i heap-exact.data --leaks", "-i heap-exact.data --short-lived"]


@pytest.fixture(scope="module")
def dprof(module_dprof):
    shutil.copytree(ROOT / "tests/fixtures/v1", module_dprof.folder, dirs_exist_ok=True)
    for path in module_dprof.folder.rglob("*"):
        module_dprof.give(path)
    return module_dprof


def fields(value):
    """Every name and value, at any depth."""
    for item in value if isinstance(value, list) else []:
        yield from fields(item)
    for name, item in value.items() if isinstance(value, dict) else []:
        yield name, item
        yield from fields(item)


def check(result, *pages):
    text = "".join(manual(page).split(".SH CSV AND JSON")[1] for page in pages)
    bold = "\n".join(re.findall(r"^\.BR? (.*)", text, re.M))
    assert {name for name, _ in fields(result)} - set(re.findall(r"\w+", bold)) == set()
    assert [name for name, value in fields(result)
            if value == "" or (value == 0 and name in ("line", "frequency", "period"))] == []


def test_info_has_the_same_documented_fields_for_every_input(dprof):
    (dprof.folder / "folded").write_text("main;work 1\n")
    names, headers = set(), set()
    for name in [*TRACES, "folded"]:
        info = dprof.info("-i", name)
        check(info, "dprof-info.1")
        names.add(tuple(info))
        headers.add(dprof.run("info", "-i", name, "--format", "csv").out.splitlines()[0])
    assert len(names) == len(headers) == 1


@pytest.mark.parametrize("options", REPORTS)
def test_each_field_of_report_is_documented(dprof, options):
    result = dprof.report(*options.split())
    result.pop("snapshots", None)  # as in info
    check(result, "dprof-report.1")


def test_each_field_of_diff_is_documented(dprof):
    result = dprof.run("diff", "--format", "json", "cpu.data", "cpu.data")
    check(json.loads(result.out), "dprof-diff.1", "dprof-report.1")


def test_the_signal_that_ended_the_command(dprof):
    result = dprof.record("sh", "-c", "kill -TERM $$", status=143)
    assert "the command died of SIGTERM" in result.err
    assert dprof.info()["signal"] == 15 and "143 (SIGTERM)" in dprof.run("info").out
    assert "died" not in dprof.record("sh", "-c", "exit 143", status=143).err
    assert dprof.info()["signal"] is None
