"""The module that reports OCaml's own heap. TOOLCHAIN_PATH can name another version's folder."""
import shutil

import pytest

from cases import HEAP_WARNING, Case
from harness import ROOT, require

CASE = Case("heap_guests/values.ml")
LINK = "ocamlopt -g -o prog dprof_memprof_stubs.o dprof_memprof.cmx app.ml"


@pytest.fixture(scope="module")
def dprof(module_dprof, programs):
    """With the module compiled in its folder, as the manual says."""
    require("ocamlopt")
    for path in [*(ROOT / "lib/runtime/ocaml").iterdir(), ROOT / "lib/runtime/dprof.h"]:
        shutil.copyfile(path, module_dprof.folder / path.name)
    result = CASE.shell(module_dprof, programs, "ocamlopt -g -c dprof_memprof_stubs.c "
                                                "dprof_memprof.mli dprof_memprof.ml")
    assert not result.err
    return module_dprof


def build(dprof, programs, text):
    CASE.shell(dprof, programs, f"cat >app.ml && {LINK}", input=text.encode())


def test_sites_lines_and_the_live_heap(dprof, programs):
    CASE.check_heap(dprof, programs)
    shown = dprof.run("report", "--metric", "alloc-bytes", "--by", "line", "-n", 4,
                      "--focus", "[custom]").out
    assert "counts twice" not in shown
    assert "--focus '[custom]' shows only" in dprof.run("report", "--metric", "alloc-bytes").out
    dprof.folded("--metric", "alloc-bytes").assert_share("[truncated];**", 0, 1)
    for marker in ("the young line", "the old line", "the large line"):
        assert f"app.ml:{programs.line_of(CASE.source, marker)}" in shown


def test_a_snapshot_holds_what_is_reachable(dprof, programs):
    build(dprof, programs, """
        let[@inline never] cons rest = 1 :: rest
        let items = ref []
        let () =
          for _ = 1 to 1000 do items := cons !items done;
          items := [];
          for _ = 1 to 10 do items := cons !items done;
          Dprof_memprof.snapshot "ten";
          items := []""")
    dprof.record("--heap=1", "./prog")
    assert dprof.folded("--metric", "alloc-count").value("**;App.cons") == 1010
    assert dprof.folded("--metric", "live-bytes", "--at", "ten").value("**;App.cons") == 10 * 24


def test_it_leaves_memprof_alone_unless_the_heap_is_recorded(dprof, programs):
    # Starting it a second time would fail.
    build(dprof, programs, "let _ = Gc.Memprof.(start ~sampling_rate:0.1 null_tracker)")
    dprof.run_program("./prog")
    dprof.record("./prog")


def test_a_program_that_draws_no_sample_is_not_told_to_link_it(dprof, programs):
    build(dprof, programs, "")
    assert not HEAP_WARNING.search(dprof.record("--heap=1G", "./prog").err)
