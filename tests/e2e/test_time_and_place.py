"""Processes and files that come and go, or that live in namespaces of their own."""
import os
import shutil
import signal

import pytest

from harness import IS_ROOT, ROOT, missing, require, require_sampling
from workers import NO_BUILD_ID, NO_CACHE, assert_named, assert_unnamed, place, record

with_and_without_build_id = pytest.mark.parametrize("flags", [(), (NO_BUILD_ID,)],
                                                    ids=["build ID", "no build ID"])


def assert_each_has_its_own_names(stacks):
    """The two were run under the names one and two."""
    for process, own, other in ("one", "alpha", "omega"), ("two", "omega", "alpha"):
        stacks.assert_share(f"{process}*;**;main;{own};step;**", 20)
        assert not stacks.matching(f"{process}*;**;{other};**")


def record_script(dprof, programs, flags, script, *launcher, **options):
    """The script has the two builds, and the links one and two to the file app."""
    for name in "alpha", "omega":
        place(dprof, programs, name, *flags, at=name)
    for name in "one", "two":
        (dprof.folder / name).symlink_to("app")
    dprof.record("--", *launcher, "sh", "-ec", script, **options)
    return dprof.folded("--by", "process", **options)


@pytest.fixture
def unshare(dprof):
    """A launcher into new mount and PID namespaces, and the options to run it with."""
    launcher = [require("unshare"), "--mount", "--pid", "--fork", "--mount-proc"]
    if dprof.run_program(*launcher, "--map-root-user", "true", status=None).status == 0:
        return launcher + ["--map-root-user"], {}
    if IS_ROOT and dprof.run_program(*launcher, "true", status=None, privileged=True).status == 0:
        return launcher, {"privileged": True}
    pytest.skip("namespaces are not available")


def test_a_parallel_make(dprof):
    shutil.copytree(ROOT / "lib/base", dprof.folder / "base")
    objects = [f"{path.stem}.o" for path in sorted(ROOT.glob("lib/base/*.c"))[:6]]
    dprof.record("-F", 4000, "--", require("make"), "-j4", "VPATH=base", "CC=gcc",
                 "CFLAGS=-iquote . -D_GNU_SOURCE", *objects)
    stacks = dprof.folded("--by", "process")
    assert len({stack[0] for stack in stacks.matching("cc1*;**")}) == len(objects)
    stacks.assert_share("**;[unknown];**", 0, 2)
    stacks.assert_share("*;[truncated];**", 0, 10)
    assert not stacks.matching("as*;**;cc1+0x*;**") and not stacks.matching("cc1*;**;make+0x*;**")


def test_processes_that_live_a_millisecond(dprof, programs):
    place(dprof, programs, "alpha", at="one")
    place(dprof, programs, "omega", at="two")
    dprof.record("--", "sh", "-c", "for i in $(seq 100); do ./one 1; ./two 1; done")
    stacks = dprof.folded("--by", "process")
    for process, own, other in ("one", "alpha", "omega"), ("two", "omega", "alpha"):
        stacks.assert_share(f"{process}*;**;main;{own};**", 10)
        assert not stacks.matching(f"{process}*;**;{other};**")
    stacks.assert_share("**;[unknown];**", 0, 2)


def test_a_reused_pid(dprof, programs, unshare):
    """The recorder is inside too, since only there is the pid the same."""
    require_sampling()
    launcher, options = unshare
    place(dprof, programs, "alpha", at="one")
    place(dprof, programs, "omega", at="two")
    script = """./one 60 & first=$!; wait
        echo $((first - 1)) > /proc/sys/kernel/ns_last_pid
        ./two 60 & echo $first $!; wait"""
    result = dprof.run_program(*launcher, dprof.binary, "record", "--", "sh", "-ec", script,
                               **options)
    first, second = result.out.split()
    assert first == second
    assert_each_has_its_own_names(dprof.folded("--by", "process", **options))


@with_and_without_build_id
@pytest.mark.parametrize("change", ["deleted", "rebuilt", "overwritten"])
def test_a_program_that_changes_after_the_recording(dprof, programs, flags, change):
    app = place(dprof, programs, "alpha", *flags)
    record(dprof, app)
    if change != "overwritten":
        app.unlink()
    if change != "deleted":
        place(dprof, programs, "omega", *flags)
    assert_named(dprof)
    assert_unnamed(dprof, env=NO_CACHE)


@with_and_without_build_id
@pytest.mark.parametrize("change", ["rm app; cp omega app", "cat omega > app"])
def test_a_program_that_changes_during_the_recording(dprof, programs, flags, change):
    script = f"cp alpha app; ./one 300; sleep 0.2; {change}; ./two 300; sleep 0.2; rm app"
    assert_each_has_its_own_names(record_script(dprof, programs, flags, script))


@with_and_without_build_id
def test_a_program_overwritten_before_the_recorder_looks_gets_no_wrong_names(dprof, programs,
                                                                             flags):
    script = f"""cp alpha app; kill -{signal.SIGSTOP:d} $PPID; ./one 20; sleep 0.05
        cat omega > app; kill -{signal.SIGCONT:d} $PPID; ./two 100"""
    stacks = record_script(dprof, programs, flags, script)
    assert stacks.matching("one*;**") and not stacks.matching("one*;**;omega;**")
    stacks.assert_share("two*;**;main;omega;**", 30)


@with_and_without_build_id
def test_a_program_deleted_before_it_starts(dprof, programs, flags):
    place(dprof, programs, "alpha", *flags)
    dprof.record("--", "sh", "-c", "exec 3< app; rm app; exec /proc/self/fd/3 300")
    assert_named(dprof)


@with_and_without_build_id
def test_a_program_in_a_memfd(dprof, programs, flags):
    app = place(dprof, programs, "alpha", *flags)
    dprof.record("--", programs.build("from_memfd.c"), app, 300)
    app.unlink()
    assert_named(dprof)


@with_and_without_build_id
def test_a_path_that_means_another_file_outside(dprof, programs, flags, unshare):
    launcher, options = unshare
    if not shutil.which("mount"):
        missing("mount is not installed")
    os.utime(place(dprof, programs, "omega", *flags), (1, 1))
    script = "./two 300; mount --bind alpha app; ./one 300"
    assert_each_has_its_own_names(
        record_script(dprof, programs, flags, script, *launcher, **options))
