"""Small files that stand for huge ones meet the limits of dprof-formats(7), in little memory."""
import resource
import struct

import pytest

from pprof_files import PprofFile, field, message, varint
from serving import Served
from trace_files import fields, record, segment, sized, zstd

M = 1 << 20
MEMORY = 768 * M
CPU_SECONDS = 60  # each takes about one at most, and far longer if it is not refused


@pytest.fixture(scope="module")
def capped(dprof_binary):
    """Options to start dprof with."""
    # The sanitizer reserves terabytes of addresses.
    has_sanitizer = b"__asan_init" in dprof_binary.read_bytes()

    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        if not has_sanitizer:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))

    return {"preexec_fn": set_caps}


def batch(kind, count, *columns, tick=()):
    return record(kind, count, *tick, *map(sized, columns))


def recording(command=b""):
    return record(1, 0, 0, 0, 0, 0, "", "", "", "", sized(command)) + record(2, "cpu", 1, 1, 1)


def module(path, image=b""):
    return record(3, 4, 0, path, sized(b""), 0, 0, 0, sized(image))


def thread(tid, name="main"):
    return record(5, tid, 0, name, 1, 0, "main")


def recursion(depth):
    return batch(7, depth, bytes(depth), b"\1" * depth)


def samples(count, stacks, metric=0, first_tick=0, weight=0):
    return batch(8, count, bytes([metric]) * count, bytes(count),
                 varint(2 * first_tick) + bytes(count - 1), stacks, varint(weight) * count,
                 tick=[1000])


def inlined(depth):
    """Packed names that give the one frame so many levels."""
    names = fields(1, "f", 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0, 0, 0, 1, 1, depth, bytes(3 * depth))
    return record(13, 0, 1, "", 0, sized(names), len(names), 0)


START = recording() + module("[jit]") + thread(1) + batch(6, 1, b"\0", b"\1")
ONE_SAMPLE = START + recursion(1) + samples(1, b"\2")
ENTRIES = "more than the limit for a file of its size"

TRACES = {
    "stacks": (lambda: segment(START, recursion(8 * M)), ENTRIES),
    "names": (lambda: segment(START, *(thread(1, name * 20 * M) for name in "ab")), ENTRIES),
    "images": (lambda: segment(START, *(module(path, bytes(40 * M)) for path in "abc")), ENTRIES),
    "sums": (lambda: segment(START + recursion(3 * M // 2) + samples(M, b"\3" * M)), ENTRIES),
    "inlining": (lambda: segment(START + recursion(M) + samples(1, varint(2 * M)) + inlined(1000)),
                 ENTRIES),
    "calls": (lambda: segment(START + record(19, 2, 0, 0, "region", sized(b"")) + record(
        20, 0, 0, 0, sized(b"\x08" * 9 * M), sized(bytes(9 * M)), sized(b""))), "8,388,608 deep"),
    "metrics": (lambda: segment(START + b"".join(record(2, str(n), 0, 1, 1) for n in range(256))),
                "256 metrics"),
    "chunk": (lambda: segment(START + record(99, bytes(64 * M))), "damaged before"),
}

PPROF = bytes(PprofFile().sample("main", 1))
FOR_EACH_BYTE = "more than 32 entries for each of its bytes"
DEEP = "more than 65536 frames"


def pprof_sample(content):
    return PPROF + field(2, content)


IMPORTS = {
    "pprof strings": (lambda: PPROF + field(6, b"") * 30 * M, FOR_EACH_BYTE),
    "pprof lines": (lambda: PPROF + b"".join(
        field(4, message(2000 + n) + field(4, message(1000)) * 60000) for n in range(50)),
        FOR_EACH_BYTE),
    "pprof depth": (lambda: pprof_sample(field(1, 1000) * M + field(2, 1)), DEEP),
    "pprof labels": (lambda: pprof_sample(field(3, b"") * M), "65536 labels"),
    "pprof types": (lambda: PPROF + field(1, b"") * M, "64 metrics"),
    "folded nodes": (lambda: b"".join(b"%d%s 1\n" % (n, b";a" * 60000) for n in range(100)),
                     FOR_EACH_BYTE),
    "folded depth": (lambda: b"a;" * 7 * M + b"a 1\n", DEEP),
    "folded name": (lambda: b"a" * M + b" 1\n", "the limit is 65536"),
    "folded line": (lambda: b"a 1\n" + b"a" * 17 * M + b" 1\n", "longer than 16 MiB"),
    "perf depth": (lambda: b"a 1 1.0: 1 cycles:\n" + b"\t1 a\n" * M, DEEP),
    "perf events": (lambda: b"".join(b"a 1 1.0: 1 e%d: 1 a (b)\n" % n for n in range(64)), "limit"),
    "gperftools cpu": (lambda: struct.pack("<5I", 0, 3, 0, 1, 0)
                       + struct.pack("<3I", 1, 1, 9) * 2 * M, FOR_EACH_BYTE),
    "gperftools heap": (lambda: b"heap profile: 1: 1 [1: 1] @ heapprofile\n"
                        + (b"1: 1 [1: 1] @" + b" 1" * 60000 + b"\n") * 100, FOR_EACH_BYTE),
}


def put(dprof, contents):
    path = dprof.folder / "dprof.data"
    path.write_bytes(contents)
    dprof.give(path)


@pytest.mark.parametrize("name", TRACES)
def test_a_trace_past_a_limit(dprof, capped, name):
    make, cause = TRACES[name]
    put(dprof, make())
    assert cause in dprof.error("report", **capped)


def test_waits_that_each_fill_a_timeline(dprof, capped):
    count = M // 8
    put(dprof, segment(START + record(2, "wall", 1, 1, 1) + recursion(count)
                       + samples(count, b"\3" * count, metric=1, first_tick=10**7, weight=10**10)))
    assert ENTRIES in dprof.error("flame", "-o", "page.html", **capped)


@pytest.mark.parametrize("name", IMPORTS)
def test_another_tools_file_past_a_limit(dprof, capped, name):
    make, cause = IMPORTS[name]
    put(dprof, zstd(make()))
    assert cause in dprof.error("report", **capped)


def test_a_very_deep_stack_is_within_the_limits(dprof, capped):
    depth = 100000
    put(dprof, segment(START + recursion(depth) + samples(1, varint(2 * depth)) + inlined(3)))
    assert dprof.folded(**capped) == {("f_[j]", "f_[i]", "f_[i]") * depth: 1}


def test_notes_and_the_command_are_cut(dprof, capped):
    put(dprof, segment(ONE_SAMPLE.replace(recording(), recording(bytes(8 * M))),
                       b"".join(record(11, f"note {n}") for n in range(20000))))
    info = dprof.info(**capped)
    assert info["command"].endswith("'' ...") and len(info["command"]) < 4 * M
    assert info["notes"][999:1001] == ["note 999", "there are further notes, past the limit"]


@pytest.mark.parametrize("pattern, cause", [
    ("((a{999}){999}){999}", "too many"), ("a" + "+" * 40, "too many"), ("a?" * 5000, "too many"),
    ("(^|$|\\b)" * 50, "too many"), ("(a?|b?)*" * 50, "may be empty"),
    ("(a*)(a*)(a*)\\1\\2\\3b", "refers back"), ("a{1\\,999}", "no number"),
    ("a\n" * 101, "100 patterns"),
], ids=range(8))
def test_a_server_refuses_a_costly_pattern(dprof, capped, pattern, cause):
    put(dprof, b"main;" + b"a" * 200 + b" 1\n")
    with Served(dprof, **capped, env={"MALLOC_ARENA_MAX": "1"}) as served:
        assert cause in served.data("code", status=400, function=0, hide=pattern).decode()
        for usual in [r"^std::(vector|map)<.*>::at\(\) const$|^x$|^y$|^z$", "[](|*{]+x{2,16}é?"]:
            served.data("code", function=served.function("main"), hide=usual)


def test_a_server_gives_up_on_a_slow_pattern(dprof, capped):
    put(dprof, b"".join(b"%d%s 1\n" % (n, b"a" * 4000) for n in range(5000)))
    with Served(dprof, **capped, env={"MALLOC_ARENA_MAX": "1"}) as served:
        assert b"take longer" in served.data("code", status=400, function=0, hide="a.*b")
