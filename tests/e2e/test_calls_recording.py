"""record --calls: choosing calls, other sources beside them, and where it cannot go."""
import platform
import re
import signal
import subprocess

import pytest

from cases import CALLS_WARNING, Case
from harness import TIMEOUT_S, require_sampling
from recording import TARGET_STATUS

# All the calls of layers.c.
LAYERS = {"main": 1, "main;serve": 4, "main;serve;parse": 12, "main;serve;parse;step": 24,
          "main;serve;reply": 4, "main;serve;reply;getpid": 4, "main;serve;reply;step": 4,
          "main;idle": 1, "main;idle;step": 1, "main;idle;nap": 1, "main;idle;nap;usleep": 1}


def calls(dprof, *arguments):
    """By path, without those of the code that runs before and after main."""
    stacks = dprof.folded("--metric", "calls", *arguments)
    return {";".join(stack): count for stack, count in stacks.items()
            if not re.search(r"frame_dummy|tm_clones|_do_global|^_(init|fini)$", stack[0])}


def layers(keeps):
    return {path: count for path, count in LAYERS.items() if keeps(path)}


@pytest.mark.parametrize("flags, expected", [
    ("--calls", LAYERS),
    ("--no-libcalls", layers(lambda path: not path.endswith(("getpid", "usleep")))),
    ("--depth 1", {"main": 1}),
    ("--depth 3", layers(lambda path: path.count(";") < 3)),
    ("-P parse -P getpid", {"parse": 12, "getpid": 4}),
    ("-P ^(serve|step)$", {"serve": 4, "serve;step": 28, "step": 1}),
    ("-P pars", {}),
    ("-U . -P reply", {"reply": 4}),
    ("-P ^s -U step", {"serve": 4}),
    ("-U step -U ^(serve|idle|nap)$", {"main": 1, "main;parse": 12, "main;reply": 4,
                                       "main;reply;getpid": 4, "main;usleep": 1}),
    ("--beneath reply", {"reply": 4, "reply;getpid": 4, "reply;step": 4}),
    ("--beneath parse --beneath nap", {"parse": 12, "parse;step": 24, "nap": 1, "nap;usleep": 1}),
    ("--beneath serve --depth 2", {"serve": 4, "serve;parse": 12, "serve;reply": 4}),
    ("--beneath serve -P step", {"serve": 4, "serve;step": 28}),
    ("--beneath usleep", {"usleep": 1}),
    ("--beneath nap -P nanosleep@libc.so", {"nap": 1, "nap;usleep": 1, "nap;usleep;nanosleep": 1}),
])
def test_choosing_calls(dprof, programs, flags, expected):
    result = dprof.record(*flags.split(), programs.build("calls_guests/layers.c"))
    assert ("no function matches" in result.err) == (not expected)
    assert not expected or calls(dprof) == expected


def test_a_trace_of_calls_names_the_flag_for_samples(dprof, programs):
    dprof.record("--calls", programs.build("calls_guests/layers.c"))
    assert "record with -F" in dprof.error("report", "--metric", "cpu")


def test_a_sleep_outlasts_the_least_time_and_is_off_the_cpu(dprof, programs):
    dprof.record("--min-time", "250ms", programs.build("calls_guests/layers.c"), "sleep")
    assert calls(dprof) == layers(lambda path: "main;idle;nap;usleep".startswith(path))
    assert dprof.folded("--metric", "time").value("main;idle;nap;usleep;[off cpu]") > 250e6


@pytest.mark.parametrize("source, flags, pattern, count", [
    ("longjmp.c", "--depth 4", "main;outer;inner;landed_near", 75),
    ("longjmp.c", "--depth 2", "main;tally", 100),
    ("longjmp.c", "--beneath inner", "**;tally", 0),
    ("longjmp.c", "--beneath descend", "**;landed_*", 0),
    ("exceptions.cpp", "--depth 3", "main;attempt;recover", 30),
    ("exceptions.cpp", "--beneath guarded", "**;tally", 0),
    ("exceptions.cpp", "--beneath guarded", "guarded;check", 90),
    ("tail_calls.c", "--depth 3", "main;first;second", 50),
    ("tail_calls.c", "--depth 3", "**;third", 0),
    ("tail_calls.c", "--beneath second", "second;third;strtol", 50),
    ("tail_calls.c", "--beneath second", "**;tally", 0),
    ("tail_calls.c", "--beneath second", "**;first", 0),
])
def test_filters_follow_unusual_flow(dprof, programs, source, flags, pattern, count):
    jumps = [] if source == "tail_calls.c" else ["-fno-optimize-sibling-calls"]
    dprof.record(*flags.split(), programs.build(f"calls/{source}", *jumps))
    assert dprof.folded("--metric", "calls").value(pattern) == count


@pytest.mark.parametrize("script, is_crash", [("exit 139", False), ("kill -SEGV $$", True)])
def test_only_a_signal_is_a_crash(dprof, script, is_crash):
    dprof.run("record", "--calls", "sh", "-c", script, status=139)
    for command in "replay", "report", "info":
        result = dprof.run(command)
        assert ("SIGSEGV" in result.out + result.err) == is_crash


def test_a_library_can_be_chosen_in_part(dprof, programs):
    Case("calls/libraries.c").record(
        dprof, programs, flags="-P .@plugin_ -U step@plugin_first -U _begins$ -P step@liblinked")
    stacks = dprof.folded("--metric", "calls")
    assert [stacks.value(f"**;{path}") for path in
            ("first", "first;step", "other;step", "*_begins", "linked;step")] == [3, 0, 2, 0, 5]


REFUSED = {"to_its_start": "loops back to its first instruction",
           "holds_data": "holds bytes that are not known instructions",
           "finds_itself": "calls into its own middle",
           "reads_caller": "reads its own return address",
           "reads_caller_later": "reads its own return address"}
REFUSED |= {
    "x86_64": {**dict.fromkeys(["by_branch", "by_switch", "by_label_table", "by_label_address",
                                "by_cold_switch"], "has a jump into its first bytes"),
               "by_label_difference": "jumps to addresses that it computes",
               "starts_with_jrcxz": "starts with an instruction that cannot be moved"},
    "aarch64": {"starts_with_literal": "starts with an instruction that cannot be moved",
                "keeps_link_aside": "reads its own return address"},
}[platform.machine()]


@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie", "-Wl,-z,pack-relative-relocs"])
def test_what_a_jump_would_break_is_left_out_with_a_reason(dprof, programs, flags):
    program = programs.build(f"calls_guests/refused_{platform.machine()}.c", *flags.split())
    assert dprof.record("--calls", program).out == dprof.run_program(program).out
    left_out = {entry["name"]: entry["reason"] for entry in dprof.info()["left_out"]}
    assert {name: reason for name, reason in left_out.items() if name[0] != "_"} == REFUSED
    assert calls(dprof) == {"main": 1, "main;printf": len(REFUSED),
                            "main;step": 2 + ("keeps_link_aside" in REFUSED)}


def test_counts_by_caller_are_exact_across_threads(dprof, programs):
    dprof.record("--count-only", "-F", 9999, programs.build("calls_guests/workers.c"))
    counts = calls(dprof)
    assert (counts["often;step"], counts["seldom;step"]) == (1200000, 4000)
    assert counts["keep;malloc"] == 40  # by a jump
    dprof.folded("--metric", "samples").assert_share("**;start_thread;work;often;**", 50)


def test_samples_pass_through_stubs_and_thunks(dprof, programs):
    dprof.record("--calls", "-F", 9999, programs.build("calls_guests/workers.c"))
    assert calls(dprof)["work;often;step"] == 1200000
    in_often = dprof.folded("--metric", "samples").matching("**;often;**")
    in_often.assert_share("*;start_thread;work;often;**", 100)
    assert dprof.info()["truncated"] == 0


@pytest.mark.parametrize("flags", ["--heap=1 --calls", "--heap=2 --calls", "--heap=1 --count-only",
                                   "--heap=1 -P .@libc.so"])
def test_blocks_pass_through_stubs_and_thunks(dprof, programs, flags):
    dprof.record(*flags.split(), programs.build("calls_guests/workers.c"))
    assert dprof.folded("--metric", "live-bytes").value("*;start_thread;work;keep") == 4000
    assert dprof.folded("--metric", "calls").value("**;often;step") == 1200000


class Server:
    """Records calls_guests/on_request.c."""

    def __init__(self, dprof, programs, *flags):
        require_sampling()
        self.dprof = dprof
        program = programs.build("calls_guests/on_request.c", f"-I{dprof.binary.parent}")
        self.recorder = dprof.start("record", *flags, "--", program, stdin=subprocess.PIPE)
        self.recorder.stdout.readline()

    def ask(self, *requests):
        for request in requests:
            self.recorder.stdin.write(b"%d\n" % request)
            self.recorder.stdin.flush()
            assert self.recorder.stdout.readline() == b"done\n"

    def finish(self, status=TARGET_STATUS):
        return self.dprof.finish(self.recorder, status)

    def steps(self):
        return self.dprof.folded("--metric", "calls").value("**;serve;step")


PAUSE, RESUME, SNAPSHOT = -1, -2, 0


@pytest.mark.parametrize("mode", ["--calls", "--count-only", "--depth=3"])
@pytest.mark.parametrize("flags, expected", [([], 10101), (["--paused"], 10100)])
def test_calls_follow_start_and_stop(dprof, programs, mode, flags, expected):
    server = Server(dprof, programs, mode, *flags)
    server.ask(1, PAUSE, 10, RESUME, 100, PAUSE, 1000, RESUME, 10000)
    server.finish()
    assert server.steps() == expected


@pytest.mark.parametrize("mode", ["--calls", "--count-only"])
def test_the_program_runs_on_after_the_duration(dprof, programs, mode):
    server = Server(dprof, programs, mode, "--duration", "500ms")
    server.ask(100)
    assert any(b"wrote" in line for line in server.recorder.stderr)
    server.ask(1000000)
    server.finish()
    assert server.steps() == 100


def test_a_stopped_recorder_counts_what_it_lost(dprof, programs):
    server = Server(dprof, programs, "--calls", "--no-libcalls")
    server.ask(10)
    server.recorder.send_signal(signal.SIGSTOP)
    server.ask(200000)
    server.recorder.send_signal(signal.SIGCONT)
    server.ask(SNAPSHOT, 10)
    assert "lost" in server.finish().err
    # A call may be lost whole, or only its return.
    lost = dprof.info()["calls_lost"]
    assert lost > 0 and 0 <= server.steps() + lost - 200020 < 10
    assert "lost" in dprof.run("report").out


@pytest.mark.parametrize("mode", ["--calls", "--count-only"])
def test_the_target_outlives_a_killed_recorder(dprof, programs, mode):
    server = Server(dprof, programs, mode)
    server.ask(10, SNAPSHOT)
    server.recorder.kill()
    server.recorder.wait(TIMEOUT_S)
    server.ask(500000)
    server.finish(-signal.SIGKILL)
    assert server.steps() == 10


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_is_noted(dprof, programs, flag):
    result = dprof.record("--calls", programs.build("calls_guests/layers.c", flag))
    assert "the calls of layers are not traced: it is linked statically" in result.err


@pytest.mark.parametrize("flag", ["--calls", "--count-only"])
def test_code_that_the_loader_changes_is_left_alone(dprof, programs, flag):
    program = programs.build("calls_guests/layers.c", "calls_guests/address_in_code.c", "-pie",
                             "-Wl,-z,notext")
    result = dprof.record(flag, program)
    assert "layers is not patched: its code has text relocations" in result.err


@pytest.mark.parametrize("source, output", [("heap_guests/hello.go", "hello\n"),
                                            ("calls_guests/with_c.go", "100042\n")])
def test_a_go_program_is_noted(dprof, programs, source, output):
    case = Case(source)
    case.build(dprof, programs)
    for flags in ("--calls", "--count-only", "-P .@libc.so"):
        messages = case.record_built(dprof, programs, flags).err
        assert output in messages and re.search("not traced.*Go|Go.*not traced", messages)


@pytest.mark.parametrize("after", ["", "strip prog"])
def test_an_ocaml_program_is_noted(dprof, programs, after):
    case = Case("calls/ocaml_collector.ml")
    case.directives.append(("build", after))
    for _ in case.record_each(dprof, programs, ["--calls", "-P .@libc.so"], CALLS_WARNING):
        assert "counted and not timed" in " ".join(dprof.info()["notes"])


@pytest.mark.parametrize("options, rest", [
    ("--calls", ", or dprof replay -i c.data"), ("--count-only", ""), ("-P absent", "")])
def test_replay_is_suggested_where_it_has_calls_to_show(dprof, programs, options, rest):
    result = dprof.record("-o", "c.data", *options.split(), programs.build("calls_guests/layers.c"))
    assert f"next: dprof report -i c.data{rest}\n" in result.err
