"""CPUPROFILE, HEAPPROFILE and gperftools' functions, with `go tool pprof` as the reader."""
import errno
import os
import re
import shutil
import signal
import subprocess

import pytest

from go_pprof import TOP_ROW
from harness import IS_ROOT, NOBODY, require, require_sampling

MIB = 1 << 20
SOURCE = "gperftools/script.c"


@pytest.fixture(scope="module")
def linked(programs, dprof_binary):
    folder = dprof_binary.parent
    return programs.build(SOURCE, f"-L{folder}", f"-Wl,-rpath,{folder}", "-ldprof")


@pytest.fixture(scope="module")
def plain(programs):
    return programs.build(SOURCE, "-DNO_CALLS")


@pytest.fixture
def preload(dprof):
    return {"LD_PRELOAD": str(dprof.binary.parent / "libdprof.so")}


@pytest.fixture
def run(dprof, linked):
    """Runs the words of a script, with keywords for its environment."""
    require_sampling()

    def run(script, program=linked, status=0, under=(), arguments=(), **variables):
        # Through env, or what drops root's rights would be profiled too.
        settings = [f"{name}={value}" for name, value in variables.items()]
        return dprof.run_program(*under, require("env"), *settings, program, *script.split(),
                                 *arguments, status=status)
    return run


def totals(dprof, file, *options):
    out = dprof.run_program(require("go"), "tool", "pprof", "-top", "-nodefraction=0", *options,
                            file).out
    rows = [TOP_ROW.fullmatch(line) for line in out.partition("cum%\n")[2].splitlines()]
    return {row[3]: int(row[2]) for row in rows}


def cpu_ms(dprof, file, *names):
    found = totals(dprof, file, "-unit=ns")
    return [found.get(name, 0) / 1e6 for name in names]


def heap(dprof, file, index="inuse_space"):
    """Of the two functions that allocate."""
    found = totals(dprof, file, f"-sample_index={index}", *["-unit=B"] * index.endswith("space"))
    return found.get("keep", 0), found.get("churn", 0)


def about(*ms):
    return [pytest.approx(each, rel=0.25, abs=30) if each else 0 for each in ms]


def files(dprof):
    return sorted(os.listdir(dprof.folder))


def reasons(result):
    return re.findall(r"^Dumping heap profile to \S+ \((.*)\)$", result.err, re.MULTILINE)


def test_the_variables_profile_a_preloaded_program(dprof, run, plain, preload):
    result = run("first=400 keep=1000 keep=234 churn=50 second=200", plain, CPUPROFILE="cpu",
                 HEAPPROFILE="h", **preload)
    assert result.err == ("Dumping CPU profile to cpu (Exiting)\n"
                          "Dumping heap profile to h.0001.heap (Exiting, 1.21 KiB in use)\n")
    assert files(dprof) == ["cpu", "h.0001.heap"]
    assert cpu_ms(dprof, "cpu", "first", "second", "main") == about(400, 200, 600)
    assert heap(dprof, "h.0001.heap") == (1234, 0)
    assert heap(dprof, "h.0001.heap", "alloc_space") == (1234, 50)
    assert heap(dprof, "h.0001.heap", "alloc_objects") == (2, 1)


def test_without_the_variables_nothing_happens(dprof, run):
    result = run("stop flush dump=x heap-stop text state", CPUPROFILE="")
    assert (result.out, result.err, files(dprof)) == ("state 0 '' 0, heap 0\n", "", [])


@pytest.mark.parametrize("flags", [("-static",), ()])
def test_the_static_runtime(dprof, run, programs, flags):
    folder = dprof.binary.parent
    program = programs.build(SOURCE, *flags, f"-L{folder}", f"@{folder}/libdprof.wrap")
    run("keep=77 start=cpu first=300", program, HEAPPROFILE="h", PATH=f"{folder}:/usr/bin")
    assert cpu_ms(dprof, "cpu", "first") == about(300)
    assert heap(dprof, "h.0001.heap") == (77, 0)


@pytest.mark.parametrize("libraries", [("-lprofiler", "-ltcmalloc"), ("-ltcmalloc_and_profiler",)])
def test_gperftools_own_libraries_stay_idle(dprof, run, programs, preload, libraries):
    result = run("first=300 keep=100 dump=asked stop start=again second=200 exec pid",
                 programs.build(SOURCE, *libraries), CPUPROFILE="cpu", HEAPPROFILE="h", **preload)
    pid = result.out.split()[-1]
    assert files(dprof) == ["again", "cpu", f"cpu_{pid}", "h.0001.heap", "h.0002.heap",
                            f"h_{pid}.0001.heap"]
    assert len(result.err.splitlines()) == 6
    assert cpu_ms(dprof, "cpu", "first", "second") == about(300, 0)
    assert cpu_ms(dprof, "again", "first", "second") == about(0, 200)
    assert heap(dprof, "h.0001.heap") == heap(dprof, "h.0002.heap") == (100, 0)


@pytest.mark.parametrize("frequency, period", [("", 10000000), (1000, 1000000), (99999, 250000)])
def test_the_frequency(dprof, run, frequency, period):
    run("first=20", CPUPROFILE="cpu", CPUPROFILE_FREQUENCY=frequency)
    assert f"Period: {period}\n" in dprof.run_program("go", "tool", "pprof", "-raw", "cpu").out


def test_start_and_stop_repeat(dprof, run):
    result = run("second=100 start=a start=no first=300 state stop copy=a state second=100 "
                 "start=b second=200 stop first=100")
    samples = re.fullmatch(r"started 1\nstarted 0\nstate 1 'a' (\d+), heap 0\n"
                           r"state 0 '' 0, heap 0\nstarted 1\n", result.out)[1]
    assert [int(samples) * 10] == about(300)
    assert files(dprof) == ["a", "b", "copy"]
    assert cpu_ms(dprof, "copy", "first", "second") == about(300, 0)
    assert cpu_ms(dprof, "b", "first", "second") == about(0, 200)


def test_a_flush_is_complete_when_it_returns(dprof, run):
    assert "Dumping CPU profile to a (Flushed)\n" in run(
        "start=a first=300 flush copy=a second=200").err
    assert cpu_ms(dprof, "copy", "first", "second") == about(300, 0)
    assert cpu_ms(dprof, "a", "first", "second") == about(300, 200)
    assert "incomplete" not in dprof.run_program("go", "tool", "pprof", "-comments", "copy").out


def test_the_cpu_profile_is_rewritten_unasked(dprof, run):
    run("first=100 await=cpu copy=cpu", CPUPROFILE="cpu")
    assert cpu_ms(dprof, "copy", "first") == about(100)


def test_threads_from_before_and_after_the_start(dprof, run):
    run("thread=200 thread=200 start=cpu heap-start=h thread=200 join")
    assert cpu_ms(dprof, "cpu", "waiter") == about(600)
    assert heap(dprof, "h.0001.heap", "alloc_space") == (0, 3000)


def test_threads_that_start_during_the_attaching_count_once(dprof, run):
    result = run("breed=20 sleep=20 start=cpu join", CPUPROFILE_FREQUENCY=500)
    tags = dprof.run_program("go", "tool", "pprof", "-tags", "-focus=waiter", "-unit=ms", "cpu").out
    by_thread = [float(ms) for ms in re.findall(r"([\d.]+)ms \(", tags.partition("tid:")[2])]
    assert len(by_thread) == int(result.out.split()[-1])
    assert max(by_thread) < 36


def test_a_signal_switches_the_cpu_profiler(dprof, run):
    switch = f"raise={signal.SIGUSR2:d}"
    run(f"second=100 {switch} first=200 {switch} first=100 {switch} second=300", CPUPROFILE="cpu",
        CPUPROFILESIGNAL=int(signal.SIGUSR2))
    assert files(dprof) == ["cpu.0", "cpu.1"]
    assert cpu_ms(dprof, "cpu.0", "first", "second") == about(200, 0)
    assert cpu_ms(dprof, "cpu.1", "first", "second") == about(0, 300)


def test_heap_dumps_on_request(dprof, run):
    result = run("keep=1 heap-start=a keep=10 dump=one copy=a.0001.heap release keep=20 "
                 "dump=\x1btwo state heap-stop keep=40 heap-start=b release keep=80")
    assert result.out == "state 0 '' 0, heap 1\n"
    assert reasons(result) == ["one", "\\x1btwo", "Exiting, 80 B in use"]
    assert [heap(dprof, file)[0] for file in files(dprof)] == [10, 20, 80, 10]
    assert files(dprof) == ["a.0001.heap", "a.0002.heap", "b.0003.heap", "copy"]
    assert heap(dprof, "a.0001.heap", "alloc_space") == (10, 0)


def test_a_signal_dumps_the_heap(dprof, run):
    result = run(f"keep=5 raise={signal.SIGUSR1:d} keep=6", HEAPPROFILE="h",
                 HEAPPROFILESIGNAL=int(signal.SIGUSR1))
    assert reasons(result)[0] == "signal"
    assert [heap(dprof, file)[0] for file in files(dprof)] == [5, 11]


@pytest.mark.parametrize("kind, interval, script, reason, index, expected", [
    ("ALLOCATION", 3000, "churn=1000 " * 7, "2.93 KiB allocated in all, 0.98 KiB in use",
     "alloc_space", [3000, 6000, 7000]),
    ("DEALLOCATION", 2000, "churn=1000 " * 5, "1.95 KiB freed in all, 0 in use",
     "alloc_space", [2000, 4000, 5000]),
    ("INUSE", 250, "keep=100 " * 4 + "release " + "keep=100 " * 7, "300 B in use",
     "inuse_space", [300, 600, 700]),
    ("TIME", 1, "sleep=1100 keep=1 keep=2", "since the last dump", "inuse_space", [1, 3]),
    ("INUSE", "", f"churn={99 * MIB} churn={101 * MIB}", "101 MiB in use", "inuse_space",
     [101 * MIB, 0]),
    ("ALLOCATION", "", f"churn={64 * MIB} " * 17, "1.00 GiB allocated", "alloc_space",
     [1024 * MIB, 1088 * MIB]),
    ("INUSE", 0, f"keep={101 * MIB}", "Exiting", "inuse_space", [101 * MIB]),
], ids=lambda value: value if isinstance(value, str) and value.isupper() else "")
def test_intervals_fall_on_the_very_allocation(dprof, run, kind, interval, script, reason, index,
                                               expected):
    result = run(script, HEAPPROFILE="h", **{f"HEAP_PROFILE_{kind}_INTERVAL": interval})
    assert [sum(heap(dprof, file, index)) for file in files(dprof)] == expected
    assert reason in reasons(result)[0]


def test_the_heap_may_be_sampled(dprof, run):
    run("keep=4096 " * 4000, HEAPPROFILE="h", DPROF_HEAP="16K")
    assert heap(dprof, "h.0001.heap")[0] == pytest.approx(4096 * 4000, rel=0.2)
    assert "Period: 16384\n" in dprof.run_program("go", "tool", "pprof", "-raw", "h.0001.heap").out


def test_the_heap_as_text(dprof, run, linked):
    result = run("heap-start=h keep=300 keep=400 churn=50 text heap-stop")
    assert re.match(r"heap profile: +2: +700 \[ +3: +750\] @ heapprofile\n", result.out)
    assert files(dprof) == []
    (dprof.folder / "text").write_text(result.out)
    assert heap(dprof, "text", "alloc_space") == (700, 50)


@pytest.mark.parametrize("cleanup, kept", [("", []), ("false", ["h.0007.heap"])])
def test_old_dumps_are_removed(dprof, run, cleanup, kept):
    others = ["h.x.0001.heap", "hh.0001.heap"]
    for name in ["h.0007.heap", *others]:
        (dprof.folder / name).touch()
    run("", HEAPPROFILE="h", HEAP_PROFILE_CLEANUP=cleanup)
    assert files(dprof) == ["h.0001.heap", *kept, *others]


def test_a_shells_children_have_files_of_their_own(dprof, run, plain, preload):
    result = run("", "bash", arguments=["-c", f"{plain} pid keep=9; true"], HEAPPROFILE="h",
                 **preload)
    assert files(dprof) == ["h.0001.heap", f"h_{int(result.out)}.0001.heap"]
    assert heap(dprof, files(dprof)[1]) == (9, 0)


def test_a_forked_child_leaves_the_profiles_alone(dprof, run):
    result = run("keep=1 fork=7 second=200 keep=20 release flush dump=x stop state "
                 "fork=4 heap-start=child keep=300 start=childs second=200 first=200 keep=4000",
                 CPUPROFILE="cpu", HEAPPROFILE="h")
    assert result.out == "state 0 '' 0, heap 0\nstarted 1\n"
    assert files(dprof) == ["child.0001.heap", "childs", "cpu", "h.0001.heap"]
    assert cpu_ms(dprof, "cpu", "first", "second") == about(200, 0)
    assert cpu_ms(dprof, "childs", "first", "second") == about(0, 200)
    assert (heap(dprof, "h.0001.heap"), heap(dprof, "child.0001.heap")) == ((4001, 0), (300, 0))


@pytest.mark.parametrize("end, status", [("_exit", 0), ("raise=9", -9)])
def test_a_sudden_end_loses_nothing(dprof, run, end, status):
    result = run(f"first=300 keep=42 {end}", status=status, CPUPROFILE="cpu", HEAPPROFILE="h")
    assert reasons(result) == ["Ended"]
    assert cpu_ms(dprof, "cpu", "first") == about(300)
    assert heap(dprof, "h.0001.heap") == (42, 0)


@pytest.mark.parametrize("role", ["", "subreaper"])
def test_the_program_finds_no_trace_of_the_recorder(run, role):
    out = run(f"{role} traces start=cpu heap-start=h traces stop heap-stop sleep=100 traces").out
    assert set(out.splitlines()) == {"1 threads, 4 descriptors, 0 signals, no child", "started 1"}


def test_the_recorder_holds_no_pipe_but_stderr(dprof, linked):
    process = dprof.start_program(linked, "heap-start=h", "close=1", "read", stdin=subprocess.PIPE)
    assert process.stdout.read() == b""
    assert reasons(dprof.finish(process))


def test_names_are_relative_to_the_folder_at_the_start(dprof, run):
    run("heap-start=h close=0 close=1 close=2 start=cpu chdir=/ first=100")
    assert files(dprof) == ["cpu", "h.0001.heap"]
    assert cpu_ms(dprof, "cpu", "first") == about(100)


def test_stack_traces(run):
    run("stack")


@pytest.mark.parametrize("script, variables, words", [
    ("", {"CPUPROFILE_REALTIME": 1}, "CPUPROFILE_REALTIME is ignored"),
    ("", {"CPUPROFILE_FREQUENCY": "fast"}, "CPUPROFILE_FREQUENCY=fast is ignored"),
    ("stop start-filtered=cpu", {}, "filter_in_thread is ignored"),
    ("heap-start=h", {"HEAP_PROFILE_ONLY_MMAP": 1}, "HEAP_PROFILE_ONLY_MMAP is ignored"),
    ("", {"HEAPPROFILE": "h", "HEAPPROFILESIGNAL": 9}, "HEAPPROFILESIGNAL is not"),
    ("heap-start=missing/h", {}, "no heap profile: cannot write missing/h.0001.heap"),
    ("heap-start=", {}, "no heap profile: its name is empty"),
])
def test_what_cannot_be_done_takes_one_line(dprof, run, script, variables, words):
    result = run(script, CPUPROFILE="cpu", **variables)
    (line,) = [line for line in result.err.splitlines() if not line.startswith("Dumping")]
    assert line.startswith(f"dprof: {words}")
    assert "cpu" in files(dprof)


def test_dprof_is_found_from_the_library(dprof, run, plain):
    for folder in ("lib", "bin"):
        (dprof.folder / folder).mkdir()
    library = shutil.copy(dprof.binary.parent / "libdprof.so", dprof.folder / "lib")
    result = run("pid", plain, LD_PRELOAD=library, CPUPROFILE="cpu", PATH="/usr/bin")
    assert re.fullmatch(r"dprof: no CPU profile: the dprof program was not found.*\n", result.err)
    (dprof.folder / "bin/dprof").symlink_to(dprof.binary)
    run("", plain, LD_PRELOAD=library, CPUPROFILE="cpu", PATH="/usr/bin")
    assert "cpu" in files(dprof)


def test_the_heap_needs_no_perf_events(dprof, run, programs):
    result = run("thread=0 start=cpu heap-start=h keep=10 thread=0 join sleep=300 keep=5 stack",
                 under=[programs.build("forbid_perf.c"), errno.EPERM])
    assert result.out.startswith("started 0\n")
    assert re.fullmatch(r"dprof: no CPU profile: a seccomp filter .*\nDumping heap .*\n",
                        result.err)
    assert heap(dprof, "h.0001.heap", "alloc_space") == (15, 2000)


@pytest.mark.skipif(not IS_ROOT, reason="only root can give a program two user ids")
def test_off_with_another_users_rights(dprof, linked):
    result = dprof.run_program(require("setpriv"), f"--ruid={NOBODY}", linked, "start=other",
                               env={"HEAPPROFILE": "h"}, privileged=True)
    assert (result.out, result.err.count("set-user-ID"), files(dprof)) == ("started 0\n", 2, [])


def test_under_record_dumps_become_snapshots(dprof, run):
    result = run("start=cpu heap-start=h keep=12 dump=early keep=30 stop",
                 under=[dprof.binary, "record", "-q", "--heap=1"])
    assert result.out == "started 1\n" and files(dprof) == ["dprof.data"]
    assert [("under 'dprof record'" in line) for line in result.err.splitlines()] == [True] * 2
    dprof.run("export-pprof", "--at", "early")
    assert heap(dprof, "profile.pb.gz") == (12, 0)


def test_the_recorders_entry_is_not_for_people(dprof):
    assert "gperftools" not in dprof.run("--help").out
    assert "dprof-gperftools(7)" in dprof.error("--for-gperftools")
