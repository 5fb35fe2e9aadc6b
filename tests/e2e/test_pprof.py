"""export-pprof, as the real `go tool pprof` reads it."""
import collections
import gzip
import re
import shutil

import pytest

from go_pprof import pprof, top


@pytest.fixture(scope="module")
def shares(module_dprof, programs):
    module_dprof.record("-e", "page-faults", "--", programs.build("shares.c"))
    return module_dprof


@pytest.fixture
def exported(shares):
    shares.run("export-pprof")
    return shares


def assert_top_agrees(dprof, found, *selection):
    """Namesakes are left out: report labels them, and pprof merges those of different modules."""
    rows = dprof.report(*selection)["rows"]
    uses = collections.Counter(row["name"] for row in rows)
    expected = {row["name"]: (row["self"], row["total"]) for row in rows if uses[row["name"]] == 1}
    assert expected
    assert {name: found.get(name) for name in expected} == expected
    assert sum(own for own, _ in found.values()) == sum(row["self"] for row in rows)


@pytest.mark.parametrize("selection", [
    "", "--metric samples", "--metric page-faults", "--no-inline", "--focus descend",
    "--ignore crunch", "--hide ^late$", "--hide ^mix$", "--hide .", "--comm worker"])
def test_top_agrees_with_report(shares, selection):
    shares.run("export-pprof", *selection.split())
    assert_top_agrees(shares, top(shares), *selection.split())


def test_every_metric_is_in_one_file(exported):
    raw = pprof(exported, "-raw").out
    assert "samples/count cpu/nanoseconds[dflt] page-faults/count" in raw
    assert re.search(r"PeriodType: cpu nanoseconds\nPeriod: 100\d{4}\nTime: ", raw)
    assert_top_agrees(exported, top(exported, "-sample_index=page-faults"), "--metric=page-faults")


def test_list_agrees_with_report_by_line(exported, programs):
    listing = pprof(exported, "-list=^early$", "-sample_index=samples").out
    found = {int(line): int(own)
             for own, line in re.findall(r"^ +(\d+) +\d+ +(\d+):", listing, re.MULTILINE)}
    rows = exported.report("--by=line", "--metric=samples")["rows"]
    assert found == {row["line"]: row["self"] for row in rows
                     if row["name"] == "early" and row["self"]}
    assert max(found, key=found.get) == programs.line_of("shares.c", "the longer line")


def test_inlined_calls_are_known_as_such(exported):
    assert "mix (inline)" in pprof(exported, "-top").out
    assert_top_agrees(exported, top(exported, "-noinlines"), "--no-inline")


def test_labels_select_threads_and_processes(exported):
    assert_top_agrees(exported, top(exported, "-tagfocus=thread=worker"), "--comm=worker")
    (child,) = [row for row in exported.report("--by=process")["rows"] if row["name"] == "child"]
    for label in ("process=child", f"pid={child['pid']}", f"tid={child['pid']}"):
        assert_top_agrees(exported, top(exported, f"-tagfocus={label}"), "--pid", child["pid"])


def test_mappings_hold_their_addresses_and_build_ids(exported):
    locations, mappings = pprof(exported, "-raw").out.split("Locations\n")[1].split("Mappings\n")
    found = re.findall(r"(\d+): (\w+)/(\w+)/\w+ (\S+) (\w*) \[FN\]\[FL\]\[LN\]\[IN\]\n", mappings)
    assert len(found) == mappings.count("\n")
    modules = {module["name"]: (module["path"], module["build_id"])
               for module in exported.info()["modules"]}
    assert found[0][3:] == modules["shares"]
    assert modules["libc.so.6"] in [mapping[3:] for mapping in found]
    ranges = {number: range(int(start, 0), int(limit, 0)) for number, start, limit, *_ in found}
    addresses = re.findall(r"(0x\w+) M=(\d+)", locations)
    assert addresses
    assert [address for address, number in addresses if int(address, 0) not in ranges[number]] == []


def test_names_and_lines_are_whole_without_the_binary(dprof, programs):
    shutil.copy(programs.build("overloads.cpp"), dprof.folder)
    dprof.record("--", "./overloads")
    dprof.run("export-pprof")
    (dprof.folder / "overloads").unlink()
    assert re.search(r"\dms +\d+: +BUSY\(160\);", pprof(dprof, "-list=scale").out)
    assert {"shapes::scale(int)", "shapes::scale(double)", "shapes::fill<char>",
            "shapes::fill<long>"} <= set(top(dprof))


def test_the_program_comes_before_its_shell_and_notes_are_comments(dprof, programs):
    stripped = programs.build("overloads.cpp", "-s")
    dprof.record("--", "sh", "-c", "i=0; while [ $((i += 1)) -lt 5000 ]; do :; done; $0", stripped)
    dprof.run("export-pprof")
    assert pprof(dprof, "-top").out.startswith("File: overloads\n")
    assert "unnamed functions of overloads" in pprof(dprof, "-comments").out


def test_an_empty_selection_is_a_valid_profile(shares):
    assert "no sample matches" in shares.run("export-pprof", "--focus=absent").err
    assert "cpu/nanoseconds" in pprof(shares, "-raw").out


def test_stdout_gets_the_same_bytes(exported):
    written = (exported.folder / "profile.pb.gz").read_bytes()
    assert exported.run("export-pprof", "-o", "-").stdout == written
    assert b"worker_main" in gzip.decompress(written)


def test_a_terminal_gets_no_binary(shares):
    shown = shares.on_terminal("export-pprof", "-o", "-", status=2).out
    assert re.fullmatch(r"dprof: .*terminal.*-o\n", shown)
