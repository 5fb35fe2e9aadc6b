"""The last commit, as someone who has only its URL builds it."""
import os
import subprocess

import pytest

from harness import ROOT, require
from installing import check_cpu_heap_and_calls

BUILD_TIMEOUT_S = 900  # only ends a hang


def test_a_clone_builds_and_records_cpu_heap_and_calls(dprof, programs):
    if not (ROOT / ".git").exists():
        pytest.skip("these sources are not a git checkout")
    # The ordinary user may be unable to read the checkout, and so gets a repository of its own.
    origin = dprof.folder / "origin.git"
    subprocess.run([require("git"), "clone", "--quiet", "--bare", "--depth=1", ROOT.as_uri(),
                    origin], check=True)
    for path in [origin, *origin.rglob("*")]:
        dprof.give(path)

    dprof.run_program("git", "clone", "--quiet", origin.as_uri(), "dprof")
    build = dprof.start_program("make", "-s", "-C", "dprof", f"-j{os.cpu_count()}")
    _, messages = build.communicate(timeout=BUILD_TIMEOUT_S)
    assert (build.returncode, messages) == (0, b"")
    assert dprof.run_program("git", "-C", "dprof", "status", "--porcelain").out == ""

    dprof.binary = dprof.folder / "dprof/build/dprof"
    check_cpu_heap_and_calls(dprof, programs.build("either_libc.c"))
