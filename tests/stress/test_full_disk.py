"""A small tmpfs, in a mount namespace of the test's own, holds the trace and the cache."""
import os

import pytest

from harness import IS_ROOT, require
from scene import STATUS

# Runs a command with DISK as its TMPDIR and cache, and copies what is left there to `left`.
SCRIPT = """
mount -t tmpfs -o "$1" tmpfs "$2" || exit 99
disk=$2; shift 2
XDG_CACHE_HOME=$disk TMPDIR=$disk "$@"
status=$?
cp -r "$disk" left
exit $status
"""


@pytest.fixture
def disk(dprof, public_folder):
    path = public_folder / f"disk-{dprof.folder.parent.name}"
    path.mkdir()
    return path


def on_small_disk(dprof, disk, limit, privileged=False):
    namespace = [require("unshare"), "--mount"] if privileged else dprof.in_namespace("--mount")
    return [*namespace, "sh", "-c", SCRIPT, "-", limit + ",mode=755", disk]


@pytest.mark.parametrize("limit", ["size=4k", "size=64k", "size=256k", "nr_inodes=2"])
def test_the_target_outlives_it(scene, disk, limit):
    dprof = scene.dprof
    before = on_small_disk(dprof, disk, limit, **scene.user)
    result = dprof.finish(scene.start("busy", 100000, flags=["-o", disk / "trace"], before=before),
                          None)
    print(result.err)
    assert result.out == scene.alone("busy", 100000)
    left = dprof.folder / "left"
    assert not [path for path in left.rglob("*") if path.name.startswith(("draft", "trace."))]
    if result.status == STATUS:
        (left / "trace").rename(dprof.folder / "dprof.data")
        scene.check(100000, result.err)
        return
    assert result.status == 125
    assert "No space left" in result.err and f"ended with status {STATUS}" in result.err
    if (left / "trace").exists():
        read = dprof.run("report", "-i", left / "trace", status=None, **scene.user)
        assert read.status in (0, 1)
        assert "cut short" in read.out + read.err or "incomplete" in read.out + read.err


@pytest.mark.parametrize("command", [
    "pack", "pack --with-code", "flame", "export-pprof", "export --format chrome",
    "export --format speedscope", "export --format callgrind"])
def test_a_reader_leaves_no_part_of_a_file(dprof, programs, disk, command):
    dprof.record("--heap=1", "--calls", "-F", 999, programs.build("stress/scenes.c"), "busy", 20000,
                 status=STATUS)
    fill = ["sh", "-c", 'echo earlier >"$TMPDIR/out"; exec "$@"', "-"]
    result = dprof.run_program(*on_small_disk(dprof, disk, "size=4k"), *fill, dprof.binary,
                               *command.split(), "-o", disk / "out", status=1)
    assert "No space left" in result.err and result.err.count("\n") == 1
    assert os.listdir(dprof.folder / "left") == ["out"]
    assert (dprof.folder / "left/out").read_text() == "earlier\n"


@pytest.mark.parametrize("privileged", [False, True])
def test_the_agents_service_outlives_it(agent, programs, disk, privileged):
    if privileged and not IS_ROOT:
        pytest.skip("it takes root")
    command = [programs.build("stress/scenes.c"), "busy", 1000000]
    result = agent.run("--url", f"unix://{agent.folder}/nobody-listens", "--spool", disk,
                       "--trace-dir", disk / "traces", "--wall", "--upload-period", 1, "--",
                       *command, before=on_small_disk(agent.dprof, disk, "size=4k", privileged),
                       status=STATUS, privileged=privileged)
    assert result.out == agent.dprof.run_program(*command, status=STATUS).out
    assert "No space left" in result.err
