"""Finding the debug information of a program, and never using that of another."""
import os
import shutil

import pytest

from harness import missing
from workers import (NO_BUILD_ID, NO_CACHE, assert_named, assert_unnamed, by_build_id, module,
                     move, place, record, split, tool)


@pytest.mark.parametrize("where", ["build-id", "app", "app.debug"])
def test_debug_dir(dprof, programs, where):
    app, folder = place(dprof, programs), dprof.folder / "debug"
    debug = move(split(app), by_build_id(folder, app) if where == "build-id" else folder / where)
    record(dprof, app)
    assert_unnamed(dprof)
    assert "stripped" in module(dprof)["advice"]
    assert_named(dprof, "--debug-dir", dprof.cache, "--debug-dir", folder)
    found = module(dprof, "--debug-dir", folder)
    assert found["debug_file"] == str(debug) and not found["advice"]


@pytest.mark.parametrize("flags", [(), (NO_BUILD_ID,)])
@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debuglink(dprof, programs, flags, folder):
    app = place(dprof, programs, "alpha", *flags)
    move(split(app, link=True), dprof.folder / folder / "app.dbg")
    record(dprof, app)
    assert_named(dprof)
    app.unlink()
    assert_named(dprof)


def test_debuglink_with_a_wrong_checksum(dprof, programs):
    app = place(dprof, programs, "alpha", NO_BUILD_ID)
    debug = split(app, link=True)
    debug.write_bytes(debug.read_bytes().replace(b"alpha", b"omega"))
    record(dprof, app)
    assert_unnamed(dprof)
    assert f"{debug} is of another build" in dprof.run("report").out


@pytest.mark.parametrize("link", [False, True])
def test_a_debug_file_of_another_build_is_refused(dprof, programs, link):
    app = place(dprof, programs)
    right = move(split(app, link), dprof.folder / "later/app.debug")
    wrong = move(split(place(dprof, programs, "omega", at="other")),
                 dprof.folder / "app.dbg" if link else by_build_id(dprof.folder, app))
    record(dprof, app)
    assert_unnamed(dprof, "--debug-dir", dprof.folder)
    assert f"{wrong} is of another build" in module(dprof, "--debug-dir", dprof.folder)["advice"]
    assert_named(dprof, "--debug-dir", dprof.folder, "--debug-dir", right.parent)


def test_a_stripped_copy_does_not_hide_the_debug_file(dprof, programs):
    app = place(dprof, programs)
    move(split(app), dprof.folder / "later/app.debug")
    record(dprof, app)
    assert_named(dprof, "--debug-dir", ".", "--debug-dir", "later")


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(dprof, programs, method):
    app = place(dprof, programs)
    tool("objcopy", f"--compress-debug-sections={method}", app)
    assert method.split("-")[0].upper().encode() in (
        tool("readelf", "-t", app).encode() + app.read_bytes())
    record(dprof, app)
    assert_named(dprof)


def share_by_dwz(dprof, programs, link, *flags, at="app"):
    pair = [place(dprof, programs, "alpha", *flags, at=at),
            place(dprof, programs, "omega", *flags, at=f"{at}-twin")]
    shared = dprof.folder / f"{at}.dwz"
    tool("dwz", "-m", shared, "-M", link, *pair)
    shared.chmod(0o644)
    return pair[0], shared


@pytest.mark.parametrize("link", ["app.dwz", "{}/app.dwz"])
def test_dwz(dprof, programs, link):
    app, shared = share_by_dwz(dprof, programs, link.format(dprof.folder))
    record(dprof, app)
    assert_named(dprof)
    move(shared, by_build_id(dprof.folder / "debug", shared))
    assert_named(dprof, "--debug-dir", "debug")
    dprof.run("pack", "--with-code", "--debug-dir", "debug")
    shutil.rmtree(dprof.folder / "debug")
    assert "step" in dprof.run("annotate", "alpha").out


@pytest.mark.parametrize("is_wrong", [False, True])
def test_without_its_dwz_file_a_program_keeps_its_symbols(dprof, programs, is_wrong):
    app, shared = share_by_dwz(dprof, programs, "app.dwz")
    shared.unlink()
    if is_wrong:
        share_by_dwz(dprof, programs, "app.dwz", "-Dstep=leap", at="other")[1].rename(shared)
    record(dprof, app)
    stacks = dprof.folded()
    stacks.assert_share("**;main;alpha;**", 70)
    assert "leap" not in stacks.names()
    (note,) = [note for note in dprof.info()["notes"] if "app.dwz" in note]
    assert "missing or of another build" in note and "--debug-dir" in note
    assert "damaged" not in note


@pytest.mark.parametrize("flags", [(), (NO_BUILD_ID,)])
def test_sysroot(dprof, programs, flags):
    app, root = place(dprof, programs, "alpha", *flags), dprof.folder / "root"
    debug = split(app, link=True)
    record(dprof, app, env=NO_CACHE)
    move(debug, root / "usr/lib/debug" / debug.relative_to("/"))
    os.utime(move(app, root / app.relative_to("/")))
    assert f"{app} is gone" in module(dprof)["advice"]
    place(dprof, programs, "omega", *flags)
    assert f"{app} has changed" in module(dprof)["advice"]
    assert_unnamed(dprof)
    assert_named(dprof, "--sysroot", root)


def test_a_debug_file_serves_without_its_program(dprof, programs):
    app = place(dprof, programs)
    move(split(app), by_build_id(dprof.folder, app))
    record(dprof, app, env=NO_CACHE)
    app.unlink()
    assert_named(dprof, "--debug-dir", dprof.folder)


def test_advice_for_a_program_without_lines(dprof, programs):
    record(dprof, place(dprof, programs, "alpha", "-g0"))
    assert "no line information; build it with -g" in module(dprof)["advice"]


def test_info_names_the_package_to_install(dprof):
    if not os.path.exists("/var/lib/dpkg/info/dash.list"):
        missing("dash is not installed by dpkg")
    dprof.record("--", "dash", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done")
    found = module(dprof, name="dash")
    assert found["debug_file"] or "install dash-dbgsym" in found["advice"]
