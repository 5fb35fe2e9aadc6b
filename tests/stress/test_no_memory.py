"""Fails dprof's allocations in turn: it says so and ends, or else does the whole of its work."""
import os
import re

import pytest

from scene import STATUS

TURNS = int(os.environ.get("TURNS", 100))  # beyond so many allocations, some are passed over
READERS = [
    "report", "report --metric live-bytes", "report --metric calls", "graph", "info", "replay",
    "annotate work", "diff dprof.data dprof.data", "flame -o -", "flame -o out.html",
    "export-pprof -o -", "export --format folded", "export --format chrome",
    "export --format speedscope", "export --format callgrind", "pack --with-code -o -",
    "report -i profile.pb.gz", "report -i folded",
]
NO_MEMORY = re.compile("out of memory|Cannot allocate memory|free some memory")


def failing(dprof, programs, number, fails_rest=False):
    shim = programs.build("stress/failing_malloc.c", "-shared", "-fPIC")
    return ["env", f"LD_PRELOAD={shim}", f"FAIL_AT={number}", *["FAIL_REST=1"] * fails_rest]


def turns(dprof, takes_all=False):
    count = int((dprof.folder / "allocations").read_text())
    return range(1, count + 1, 1 if takes_all else -(-count // TURNS))


@pytest.fixture(scope="module")
def recorded(module_dprof, programs):
    module_dprof.record("--heap=1", "--wall", "--syscalls", "--args", "-F", 999,
                        programs.build("everything.c"))
    module_dprof.run("export-pprof")
    module_dprof.run("export", "--format", "folded", "-o", "folded")
    return module_dprof


@pytest.mark.parametrize("fails_rest", [False, True], ids=["one", "rest"])
@pytest.mark.parametrize("reader", READERS)
def test_a_reader(recorded, programs, reader, fails_rest):
    def run(number):
        result = recorded.run_program(*failing(recorded, programs, number, fails_rest),
                                      recorded.binary, *reader.split(), status=None)
        page = recorded.folder / "out.html"
        if page.exists():
            result.stdout = page.read_bytes()
            page.unlink()
        if reader.startswith("pack"):
            result.stdout = b""  # its modules come in any order; the summary counts them
        return result

    whole = run(0).check(0)
    wrong = {}
    for number in turns(recorded):
        result = run(number)
        is_told = NO_MEMORY.search((result.stdout + result.stderr).decode(errors="replace"))
        if result.status not in (0, 1) or not (is_told or result == whole):
            wrong[number] = (result.status, result.err[:200])
    assert not wrong


@pytest.mark.parametrize("fails_rest", [False, True], ids=["one", "rest"])
def test_the_recorder(scene, programs, fails_rest):
    dprof, arguments = scene.dprof, ["threads", 2]

    def run(number):
        (dprof.folder / "dprof.data").unlink(missing_ok=True)
        return dprof.finish(scene.start(*arguments,
                                        before=failing(dprof, programs, number, fails_rest)), None)

    alone = scene.alone(*arguments)
    run(0).check(STATUS)
    wrong = {}
    # A user's recorder has both perf events and ptrace, which could leave a thread stopped.
    for number in turns(dprof, takes_all=scene.sources == "user"):
        result = run(number)
        if result.status == STATUS and result.out == alone:
            try:
                scene.check(int(alone.split()[0]), result.err)
            except AssertionError as failure:
                if not NO_MEMORY.search(result.err):
                    wrong[number] = (str(failure)[:200], result.err)
        elif (result.status not in (125, 126) or result.out not in ("", alone)
              or not NO_MEMORY.search(result.err)):
            wrong[number] = (result.status, result.out, result.err[:200])
    assert not wrong
    assert not list(dprof.folder.glob("dprof.data.??????"))
