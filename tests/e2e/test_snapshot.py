"""Naming a moment from outside, and reading a trace that is still being written."""
import os

import pytest

from harness import IS_ROOT, require
from heap_server import HeapServer
from recording import wait_until


def test_each_snapshot_can_be_read_at_once(dprof, programs):
    server = HeapServer(dprof, programs, "--heap=1")
    server.allocate(10)
    assert "--at 'warmed up'" in dprof.run("snapshot", server.pid, "warmed up").err
    assert server.kept("--at", "warmed up") == 10
    server.allocate(5, 1000)
    assert "'snapshot-2'" in dprof.run("snapshot", server.recorder.pid).err
    assert server.kept("--at", "snapshot-2") == 15
    server.allocate(1)
    assert dprof.run("snapshot", "-q", server.pid, "x" * 255).err == ""
    server.allocate(100)
    server.finish()
    labels = ["warmed up", "snapshot-2", "x" * 255]
    assert [server.kept("--at", label) for label in labels] == [10, 15, 16]
    assert server.kept() == 116


def test_a_growing_trace_catches_up_unasked(dprof, programs):
    server = HeapServer(dprof, programs, "--heap=1")
    server.allocate(10)
    wait_until(lambda: "main;keep 10\n" in dprof.run(
        "export", "--format", "folded", "--metric", "live-count", status=None).out)
    server.finish()


def test_the_right_recorder_takes_it(dprof, programs):
    servers = {name: HeapServer(dprof, programs, "-o", name, *flags)
               for name, flags in [("heap", ["--heap"]), ("plain", [])]}
    for name, server in servers.items():
        said = dprof.run("snapshot", server.pid, f"of-{name}").err
        assert str((dprof.folder / name).resolve()) in said.split()
    for name, server in servers.items():
        server.finish()
        shown = dprof.run("info", "-i", name).out
        assert [other for other in servers if f"of-{other}" in shown] == [name]


def test_gdb_can_take_one(dprof, programs):
    server = HeapServer(dprof, programs, "--heap=1")
    server.allocate(10)
    # Where only ancestors may trace, root still can.
    said = dprof.run_program(require("gdb"), "-batch", "-nx", "-p", server.pid, "-ex",
                             'call (void)dprof_snapshot("stuck")', privileged=True, status=None)
    if "ptrace: Operation not permitted" in said.err:
        pytest.skip("gdb may not attach")
    # Older gdbs cannot write the registers of a CPU that has AMX.
    if "Couldn't write extended state status" in said.err:
        pytest.skip("this gdb cannot call functions on this CPU")
    server.allocate(5)
    server.finish()
    assert (server.kept("--at", "stuck"), server.kept()) == (10, 15)


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 2, "PID"),
    (["server"], 2, "PID"),
    ([0], 2, "PID"),
    ([2**31 - 1], 1, "there is no process"),
    ([os.getpid()], 1, "no recorder of yours"),
    ([os.getpid(), "x" * 256], 1, "at most 255 bytes"),
], ids=["none", "name", "zero", "absent", "unrecorded", "long"])
def test_errors(dprof, arguments, status, cause):
    assert cause in dprof.error("snapshot", *arguments, status=status)


@pytest.mark.skipif(not IS_ROOT, reason="needs a second user")
def test_only_root_may_ask_another_users_recorder(dprof, programs):
    roots = HeapServer(dprof, programs, "--heap", "-o", "roots", privileged=True)
    users = HeapServer(dprof, programs, "--heap")
    assert "no recorder of yours" in dprof.error("snapshot", roots.pid)
    dprof.run("snapshot", users.pid, privileged=True)
    roots.finish()
    users.finish()
