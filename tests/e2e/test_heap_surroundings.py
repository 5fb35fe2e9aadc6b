"""record --heap among other preloads, namespaces and users, and where it cannot see."""
import os
import re
import shutil
import signal

import pytest

from cases import HEAP_WARNING, Case
from harness import IS_ROOT, NOBODY, TIMEOUT_S, require, require_sampling
from heap_server import HeapServer
from installing import make


@pytest.fixture
def leak(programs):
    return programs.build("heap_guests/leak.c")


@pytest.fixture
def unshare(dprof):
    require_sampling()
    return dprof.in_namespace("--mount")


def leaked(dprof, **options):
    return dprof.folded("--metric", "live-bytes", **options).value("_start;**;main;leak")


@pytest.mark.parametrize("preload, output", [
    ("./wrapper.so", "20 calls, libc\n"),
    ("libjemalloc.so.2", "0 calls, jemalloc\n"),
    ("./wrapper.so libjemalloc.so.2", "20 calls, jemalloc\n"),
])
def test_an_existing_preload_is_kept(dprof, programs, preload, output):
    case = Case("heap_guests/other_preload.c")
    case.build(dprof, programs)
    # A dprof that is built with a sanitizer gets the preload too.
    env = {"LD_PRELOAD": preload, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert dprof.record("--heap=1", "./prog", env=env).out == output
    case.check(dprof)


@pytest.mark.parametrize("variant", Case("heap_guests/confined.c").variants)
def test_a_program_that_confines_itself(dprof, programs, unshare, variant):
    Case("heap_guests/confined.c", variant).check_heap(dprof, programs)


@pytest.mark.parametrize("spaces", ["", "--pid --fork", "--pid --fork --mount-proc"])
def test_a_program_that_starts_in_other_namespaces(dprof, leak, unshare, spaces):
    assert not HEAP_WARNING.search(dprof.record("--heap=1", *unshare, *spaces.split(), leak).err)
    assert leaked(dprof) == 1000


@pytest.mark.parametrize("mount", ["-o size=4k none /dev/shm", "none /dev"])
def test_dev_shm_is_not_needed(dprof, programs, unshare, mount):
    dprof.run_program(*unshare, "sh", "-c", f'mount -t tmpfs {mount} && exec "$@"', "sh",
                      dprof.binary, "record", "--heap=1",
                      programs.build("heap_guests/on_request.c"), input=b"100000 0\n", status=7)
    assert dprof.folded("--metric", "live-count").value("**;main;keep") == 100000


@pytest.mark.parametrize("flags, expected", [([], 3000), (["--no-inherit"], 1000)])
def test_children_can_be_left_out(dprof, leak, flags, expected):
    result = dprof.record("--heap=1", *flags, "sh", "-c", f"{leak}; ({leak}); exec {leak}")
    assert not HEAP_WARNING.search(result.err)
    assert leaked(dprof) == expected


@pytest.mark.skipif(not IS_ROOT, reason="needs a second user")
def test_a_child_of_root_that_drops_its_privileges(dprof, leak):
    result = dprof.record("--heap=1", require("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}",
                          "--clear-groups", "sh", "-c", f"{leak}; exec {leak}", privileged=True)
    assert not HEAP_WARNING.search(result.err)
    assert leaked(dprof, privileged=True) == 2000


def test_a_stopped_recorder_counts_what_it_lost(dprof, programs):
    server = HeapServer(dprof, programs, "--heap=1")
    server.allocate(10)
    server.recorder.send_signal(signal.SIGSTOP)
    server.allocate(500000)
    server.recorder.send_signal(signal.SIGCONT)
    lost = int(re.search(r"([\d,]+) allocations and frees were lost", server.finish().err)[1]
               .replace(",", ""))
    # libc allocates a little too, for the replies.
    assert lost > 0 and 0 <= server.kept() + lost - 500010 < 10
    assert "inexact" in dprof.run("report", "--metric", "live-bytes").out


@pytest.mark.parametrize("flag", ["--heap=1", "--heap=2"])
def test_the_target_outlives_a_killed_recorder(dprof, programs, flag):
    server = HeapServer(dprof, programs, flag)
    server.allocate(10)
    dprof.run("snapshot", server.pid)
    server.recorder.kill()
    server.recorder.wait(TIMEOUT_S)
    server.allocate(10, 500000)
    server.finish(-signal.SIGKILL)
    assert server.kept() == 10


@pytest.mark.parametrize("name", ["prefix", "a prefix"])
def test_an_installed_copy_finds_its_runtime(dprof, leak, name):
    require_sampling()
    prefix = dprof.folder / name
    make("install", PREFIX=prefix)
    (dprof.folder / "link").symlink_to(prefix / "bin/dprof")
    result = dprof.run_program("./link", "record", "--heap=1", "sh", "-c", f"{leak}; exec {leak}")
    assert not HEAP_WARNING.search(result.err)
    assert leaked(dprof) == 2000
    for part in ("include/dprof.h", "lib/libdprof.wrap", "share/dprof/ocaml/dprof_memprof.ml",
                 "share/dprof/ocaml/dprof_region.ml", "share/dprof/ocaml/dprof.h"):
        assert (prefix / part).is_file()


def test_a_missing_runtime_is_named_before_the_command_runs(dprof):
    require_sampling()
    (dprof.folder / "bin").mkdir()
    alone = shutil.copy(dprof.binary, dprof.folder / "bin")
    result = dprof.run_program(alone, "record", "--heap", "touch", "ran", status=125)
    assert re.fullmatch(r"dprof: libdprof.so is neither in .*make install.*\n", result.err)
    assert os.listdir(dprof.folder) == ["bin"]
    dprof.run_program(alone, "record", "true")


def assert_noted(dprof, command, *parts):
    recorded = dprof.record("--heap", *command).err
    for text in (recorded, dprof.run("report", "--metric", "alloc-bytes").out):
        assert all(part in " ".join(text.split()) for part in parts), text


@pytest.mark.parametrize("flags, note", [
    ("-static", "leak is linked statically"),
    ("-static-pie -s", "leak is linked statically"),
    ("-l:libjemalloc_pic.a -lm -s -Wl,--exclude-libs,ALL", "leak has jemalloc linked into it"),
])
def test_an_allocator_out_of_reach_is_noted(dprof, programs, flags, note):
    assert_noted(dprof, [programs.build("heap_guests/leak.c", *flags.split())], note,
                 "dprof-heap(7)")


def test_a_heap_out_of_reach_is_not_blamed_on_sampling(dprof, programs):
    static = programs.build("heap_guests/leak.c", "-static")
    assert "--heap=1" not in dprof.record("--heap", static).err


@pytest.mark.parametrize("launcher", ["env -i", "env -u LD_PRELOAD"])
def test_a_cleared_environment_is_noted(dprof, leak, launcher):
    assert_noted(dprof, [*launcher.split(), leak], "leak did not load the runtime", "LD_PRELOAD")


def test_a_program_that_cannot_reach_the_recorder_is_noted(dprof, leak, unshare):
    assert_noted(dprof, [*unshare, "--net", leak], "leak has the runtime", "run dprof inside them")


@pytest.mark.parametrize("is_static", [False, True])
def test_a_runtime_without_its_variable_is_noted(dprof, programs, is_static):
    folder = dprof.binary.parent
    flags = ["-static", f"-L{folder}", f"@{folder}/libdprof.wrap"] if is_static else []
    dprof.run_program("cc", "-o", "leak", programs.sources / "heap_guests/leak.c", *flags)
    assert_noted(dprof, ["env", "-u", "DPROF_RECORDING", "./leak"], "leak has the runtime",
                 "keep DPROF_RECORDING")


def test_gos_heap_is_noted(dprof, programs):
    Case("heap_guests/hello.go").build(dprof, programs)
    assert_noted(dprof, ["./prog"], "prog is a Go program", "runtime/pprof")


def test_ocamls_heap_is_noted(dprof):
    (dprof.folder / "app.ml").write_text("let () = print_newline ()\n")
    dprof.run_program(require("ocamlopt"), "-o", "prog", "app.ml")
    assert_noted(dprof, ["./prog"], "prog is an OCaml program", "Dprof_memprof")


def test_ordinary_programs_get_no_note(dprof, leak):
    assert not HEAP_WARNING.search(dprof.record("--heap", "sh", "-c", f"/bin/true; {leak}").err)
    assert not HEAP_WARNING.search(dprof.run("report", "--metric", "alloc-bytes").out)
