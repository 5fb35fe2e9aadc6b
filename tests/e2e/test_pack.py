"""A packed trace reads the same without the files that it was recorded from."""
import os
import shutil

import pytest

from harness import IS_ROOT
from workers import NO_CACHE, assert_named, place, record, split, tool

VIEWS = ["report", "report --no-inline", "report --by line", "graph", "flame -o -",
         "export --format folded", "export --format folded --no-inline", "export-pprof -o -"]


def views(dprof, commands=VIEWS, **options):
    return {command: dprof.run(*command.split(), **options).stdout for command in commands}


def remove_files(dprof):
    shutil.rmtree(dprof.cache / "dprof", ignore_errors=True)
    for path in dprof.folder.glob("app*"):
        path.unlink()


@pytest.fixture
def trace(dprof, programs):
    record(dprof, place(dprof, programs))
    return dprof.folder / "dprof.data"


@pytest.mark.parametrize("flags", ["-g", "-g0", "-s", "-Wl,--build-id=none"])
def test_every_view_is_the_same(dprof, programs, flags):
    record(dprof, place(dprof, programs, "alpha", flags))
    before = views(dprof)
    dprof.run("pack")
    remove_files(dprof)
    assert views(dprof) == before
    tool("zstd", "-t", dprof.folder / "dprof.data")
    assert [path.name for path in dprof.folder.iterdir()] == ["dprof.data"]


def build_here(dprof, programs, *flags):
    for name in "worker.c", "busy.h":
        shutil.copy(programs.sources / name, dprof.folder / name.replace("worker", "app"))
    tool("gcc", "-O2", "-g", *flags, "-DWORK=alpha", "-o", "app", "app.c", cwd=dprof.folder)


@pytest.mark.parametrize("is_split", [False, True])
def test_with_code_keeps_annotate(dprof, programs, is_split):
    build_here(dprof, programs)
    if is_split:
        split(dprof.folder / "app", link=True)
    record(dprof, "./app")
    commands = ["annotate alpha", "annotate step", "report"]
    before = views(dprof, commands)
    assert b"BUSY(ms); // hot" in before["annotate step"]
    dprof.run("pack", "--with-code")
    remove_files(dprof)
    assert views(dprof, commands) == before
    dprof.run("pack")
    assert views(dprof, commands) == before


def test_an_edited_source_is_pointed_out_when_packed_and_when_read(dprof, programs):
    build_here(dprof, programs)
    record(dprof, "./app")
    (dprof.folder / "app.c").write_text("// edited\n" * 50)
    assert "app.c is newer" in dprof.run("pack", "--with-code").err
    remove_files(dprof)
    assert "app.c is newer" in dprof.run("annotate", "step").out


def test_a_packed_trace_cannot_ask_for_local_files(dprof, programs):
    build_here(dprof, programs)
    record(dprof, "./app")
    source = (dprof.folder / "app.c").rename(dprof.folder / "away")
    dprof.run("pack", "--with-code")
    source.rename(dprof.folder / "app.c")
    for flags, is_taken in ([], False), (["--with-code"], False), (
            ["--with-code", "--source-dir", dprof.folder], True):
        packed = dprof.run("pack", "-o", "-", *flags).stdout
        plain = dprof.run_program("zstd", "-dc", input=packed).stdout
        assert (b"BUSY(ms); // hot" in plain) == is_taken


def test_code_that_is_gone_is_pointed_out(dprof, trace):
    dprof.run("pack")
    remove_files(dprof)
    assert "no code was packed for" in dprof.run("pack", "--with-code").err


def test_missing_split_dwarf_is_pointed_out(dprof, programs):
    build_here(dprof, programs, "-gsplit-dwarf")
    record(dprof, "./app")
    (dprof.folder / "app.dwo").unlink()
    assert ".dwo files are missing" in dprof.run("report").out
    assert ".dwo files are missing" in dprof.run("pack").err


def test_a_copy_and_standard_output(dprof, trace):
    recorded = trace.read_bytes()
    dprof.run("pack", "-o", "copy")
    packed = dprof.run("pack", "-o", "-").stdout
    assert trace.read_bytes() == recorded
    assert packed.startswith(recorded) and (dprof.folder / "copy").read_bytes().startswith(recorded)
    # Their bytes may differ: names are stored in the order in which threads found them.
    assert (dprof.folder / "copy").stat().st_mode & 0o077 == 0
    remove_files(dprof)
    assert_named(dprof, "-i", "-", input=packed)
    assert_named(dprof, "-i", "copy")


def test_packing_twice_changes_nothing(dprof, trace):
    dprof.run("pack")
    once = trace.read_bytes()
    dprof.run("pack")
    assert trace.read_bytes() == once
    remove_files(dprof)
    dprof.run("pack")
    assert_named(dprof)


def test_packing_again_takes_better_names(dprof, programs):
    app = place(dprof, programs)
    split(app).rename(dprof.folder / "app.debug")
    record(dprof, app)
    dprof.run("pack")
    assert "give it to 'dprof pack'" in dprof.run("report", "--debug-dir", dprof.folder).out
    dprof.run("pack", "--debug-dir", dprof.folder)
    remove_files(dprof)
    assert_named(dprof)


@pytest.mark.parametrize("flags, change", [
    ("-g", "--strip-all"), ("-g", "--strip-debug"), ("-g0", "--strip-all"),
    ("-g", "--remove-section=.debug_abbrev")])
def test_packing_again_keeps_better_names(dprof, programs, flags, change):
    app = place(dprof, programs, "alpha", flags)
    record(dprof, app, env=NO_CACHE)
    before = dprof.folded()
    dprof.run("pack")
    tool("objcopy", change, app)
    dprof.run("pack")
    assert dprof.folded() == before


def test_a_module_that_is_gone_is_left_out(dprof, trace):
    remove_files(dprof)
    assert "no names were packed for app" in dprof.run("pack").err


@pytest.mark.parametrize("cut", [1, 40])
def test_an_incomplete_trace_is_packed_only_as_a_copy(dprof, programs, cut):
    dprof.record("--", "sh", "-c", f"{place(dprof, programs)} 100; sleep 1.2")
    trace = dprof.folder / "dprof.data"
    recorded = trace.read_bytes()[:-cut]
    trace.write_bytes(recorded)
    before = dprof.folded()
    assert "-o FILE" in dprof.error("pack")
    assert trace.read_bytes() == recorded
    dprof.run("pack", "-o", "copy")
    remove_files(dprof)
    assert dprof.folded("-i", "copy") == before
    assert not dprof.info("-i", "copy")["complete"]


def test_generated_code_keeps_its_names(dprof, programs):
    os.unlink(dprof.record("--", programs.build("mapped_loop.c")).out.strip())
    before = views(dprof)
    dprof.folded().assert_share("**;generated_loop_[j]", 50)
    dprof.run("pack")
    assert views(dprof) == before


@pytest.mark.skipif(not IS_ROOT, reason="only root is sure to sample the kernel")
def test_the_kernel_keeps_its_names(dprof):
    options = {"privileged": True, "env": NO_CACHE}
    dprof.record("--", "dd", "if=/dev/zero", "of=/dev/null", "count=300000", **options)
    before = views(dprof, **options)
    assert b"_[k]" in before["export --format folded"]
    dprof.run("pack", **options)
    assert views(dprof, **options) == before
