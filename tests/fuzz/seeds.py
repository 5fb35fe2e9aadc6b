"""Makes the first inputs of each target. They are small, and the same on every run."""
import gzip
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/e2e"))

import trace_files  # noqa: E402
from pprof_files import PprofFile, field, message  # noqa: E402
from trace_files import record  # noqa: E402

VIEWS = 36  # in views.c
FIXTURES = ROOT / "tests/fixtures"


def in_views(*files):
    return [bytes([view]) + file for file in files for view in range(VIEWS)]


def plain(path):
    return b"".join(chunk + record(0) for chunk in trace_files.chunks(path.read_bytes()))


def trace():
    return in_views(*map(plain, sorted(FIXTURES.glob("*/*.data"))))


def folder():
    return in_views(*(b"".join(map(plain, sorted(path.iterdir())))
                      for path in sorted(FIXTURES.glob("*/agent"))))


def file():
    text = b"main;work 3\n"
    return [b"\0" + each for each in [
        (FIXTURES / "v1/calls.data").read_bytes(), gzip.compress(text, mtime=0),
        gzip.compress(trace_files.zstd(text) * 2, mtime=0), text.decode().encode("utf-16"),
        b"goroutine profile: total 7\n", b"goroutine 1 [running]:\n", b"v 10400 3\nX ls\n"]]


def pprof():
    cpu = PprofFile("samples/count", "cpu/microseconds")
    cpu.sample("main;a;_ZN1b1cEi", 2, 20, pid=3, tid="4", thread="worker", span="x")
    cpu.sample("main;b;malloc;inside", 1, 10).sample("", 1, 10)
    cpu.add(3, message(1, 0x1000, 0x2000, 0, cpu.text("/bin/app"), cpu.text("00ff" * 10)))
    cpu.add(4, message(1, 1, 0x1010)).add(4, message(2, 1, 0x1020, message(1000, 7))
                                          + field(4, message(993, 9)))
    cpu.add(2, message([1, 2], [1, 10])).add(7, "(m|c)al+oc|[a-c].*").add(8, "b").add(13, "note")
    cpu.add(9, 10**18).add(10, 10**9).add(11, message(3, 4)).add(12, 10).add(14, "cpu")
    heap = PprofFile("alloc_objects/count", "alloc_space/bytes", "inuse_objects/count",
                     "inuse_space/bytes")
    heap.sample("main;a", 4, 4096, 1, 1024, bytes=1024).sample("main;a;a;b", 1, 8, 0, 0)
    heap.add(11, message(heap.text("space"), heap.text("bytes"))).add(12, 512)
    change = PprofFile().sample("main;a", -5).sample("main;b", 7)
    return in_views(bytes(cpu), bytes(heap), bytes(change))


def gperftools():
    maps = b"""\
build=/bin/app
1000-2000 r-xp 00000000 08:01 12 $build
3000-4000 r-xp 00001000 08:01 13 /lib/libc.so.6 (deleted)
"""
    words = [0, 3, 0, 10000, 0, 5, 3, 0x1010, 0x3020, 0x1030, 1, 1, 0x9000, 0, 1, 0]
    cpu = [struct.pack(f"<{len(words)}{size}", *words) + maps for size in "IQ"]
    heap = [b"heap profile: 3: 30 [ 5: 500] @ %s\n1: 10 [ 2: 200] @ 0x1010 0x3020\n"
            b"2: 20 [ 3: 300] @ 0x1030\n\nMAPPED_LIBRARIES:\n" % kind + maps
            for kind in (b"heapprofile", b"heap_v2/512", b"growth")]
    return in_views(*cpu, *heap)


def folded():
    return in_views(b"main;a;b_[i] 12\nmain;a;a;read_[k] 3\n# main 1\nmain;f(int) const_[j] 1\n",
                    b"\xef\xbb\xbfmain;a 1.5\r\nmain;b 2e-3\r\n", b"main;a 10 20\nmain;b 5 0\n",
                    b"main" + b";a;b" * 60 + b" 1\n")


def perf_script():
    chains = b"""\
# hostname : example
# cmdline : /usr/bin/perf record -g app
# event : name = cpu-clock, , sample_freq = 99, freq = 1
app 10/11 [001] 5.000001:     250000 cpu-clock:u:
\t    ffffffff81000010 ksys_read+0x10 ([kernel.kallsyms])
\t    1010 a+0x10 (inlined)
\t    1010 b::c(int)+0x4 (/bin/app)
  app.c:12
\t    7f00 [unknown] (/tmp/perf-10.map)
\t    1030 main (/bin/app (deleted))

app 10/11 [001] 5.010000: PERF_RECORD_LOST lost 3
the worker 10/12 [000] 5.020000000:          7 page-faults:
\t    1030 main (/bin/app)

"""
    flat = b"""\
     app    10 5.000001:  1000 cycles:ppp:      1010 main+0x1 (/bin/app)
     app    10 5.002001:  1000 cycles:u:      1020 a (/bin/app)
     app    10 5.001001:  1 sched:sched_switch: prev_pid=1 ==> next_pid=2  1020 a (/bin/app)
"""
    return in_views(chains, flat, b"app\n\t1010 a\n\t1020 main\n\n")


def perf_map():
    return [b"\7\xef\xbb\xbf1000 20 first\n0x1010 0x2000 JS:*second a.js:1\r\nrubbish\n1000 8 a\n"]


def jitdump():
    def entry(kind, time, body):
        return struct.pack("<IIQII", kind, 24 + len(body), time, 1, 1) + body

    entries = (entry(0, 5, struct.pack("<4Q", 0x1000, 0x1000, 4, 0) + b"first\0code")
               + entry(2, 6, bytes(8))
               + entry(1, 7, struct.pack("<5Q", 0x2000, 0x1000, 0x2000, 4, 0)))
    return [b"\7" + struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 1, 0, flags) + entries
            for flags in (0, 1)]


def build(source, *flags, compiler="gcc"):
    """With no library and no padding."""
    common = [compiler, "-O2", "-w", "-nostdlib", f"-ffile-prefix-map={ROOT}=.", *flags]
    with tempfile.TemporaryDirectory() as folder:
        # In two steps, or the compiler's name for the object would be among the symbols.
        subprocess.run([*common, "-c", "-o", f"{folder}/seed.o", source], cwd=ROOT, check=True)
        subprocess.run([*common, "-Wl,-z,noseparate-code,-z,norelro,-z,noexecstack",
                        "-Wl,-z,max-page-size=16,-z,common-page-size=16", "seed.o"],
                       cwd=folder, check=True)
        return Path(folder, "a.out").read_bytes()


def gopclntab():
    return [build("tests/fuzz/programs/go_table.S", "-static", "-s", f"-DOLD={old}")
            for old in (0, 1)]


def unwind():
    frames = "tests/fuzz/programs/frames_x86_64.S"
    return [build(frames, "-static"), build(frames, "-static", "-s")]


def elf():
    folder = "tests/programs/arguments"
    return [build(f"{folder}/types.c", "-g", "-shared", "-fPIC"),
            build(f"{folder}/classes.cpp", "-gdwarf-4", "-shared", "-fPIC",
                  "-femit-struct-debug-baseonly"),
            build(f"{folder}/library.c", "-g", "-shared", "-fPIC", "-fno-plt", compiler="clang"),
            build("tests/fixtures/bare.c", "-g", "-gz", "-static",
                  "-fno-asynchronous-unwind-tables")]


def planner():
    return unwind() + elf()


def rings():
    """The numbers are those of rings.c and lib/abi."""
    publish, skip, count, load, drain, segment, fork, switch, execute, leave = range(0, 40, 4)
    pid, now, stack, program = 1 << 23, 10**12, 0x7000, unwind()[0]
    (code,) = struct.unpack_from("<Q", program, 24)
    times = iter(range(now - 10**8, now, 2000))

    def event(kind, *words, block=0, slot=0, text=b""):
        body = struct.pack(f"<{len(words)}Q", *words) + text + bytes(-len(text) % 8)
        return struct.pack("<BBHIQ", kind, block, slot, 16 + len(body), next(times)) + body

    def call(kind, function, place):
        return struct.pack("<IIQ", 0x80 + kind | function << 8, place, next(times))

    def hello(ring):
        return record(publish + ring, event(1, pid + ring << 32 | pid + ring // 2 * 2, 7))

    def steps(ring, *events):
        return b"".join(record(publish + ring, each) for each in events) + record(drain)

    start = record(load, program) + hello(0) + steps(
        0, event(17, code, 0, 0, 0, 0), event(18, code, 0, 0, 0x9000, 0), event(16, 1000, 100))
    heap = steps(0, event(2, 2, 0, 0, 0, 0, code + 9, code + 2),
                 event(2, 0, 3, code + 7, stack, stack, code + 5, code + 5, slot=1),
                 event(3, 0x100, 10), event(4, 0x200, 10, 4096, slot=1), event(5, 0x100),
                 event(6, 0x100), event(8, text=b"label"), event(3, 0x4000, 0x4000, block=1),
                 event(7, 0x5000, 0x1000, block=1), event(6), event(7, 0x4000, 0x1000, block=3),
                 event(3, 0x9000, 0x2000, block=3),
                 event(3, 0x100, 8, block=2), event(9), event(5, 0x200), event(10))
    calls = steps(0, event(12, 0xa000, 0, code + 5), call(0, 1, 90), event(11, 2, text=b"\1\2"),
                  call(0, 2, 80), call(2, 1, 80), call(1, 0, 80), event(14, text=b"region"),
                  call(0, 2, 70), call(3, 1, 60), event(15, text=b"region"), call(0, 1, 80),
                  call(1, 0, 70), event(13, code + 5, 1)) + record(count, struct.pack("<2Q", 1, 9))
    others = (record(fork + 1) + record(fork + 2) + hello(1) + hello(2)
              + record(switch, b"\1") + record(switch) + record(segment)
              + steps(1, event(5, 0x100), call(1, 0, 90)) + steps(2, call(1, 0, 90))
              + record(leave + 1) + record(execute + 2) + record(leave))
    # One record of an unknown kind after another, up to the end of the ring.
    filler = b"".join(record(publish, struct.pack("<IIQ", 99, size, next(times)))
                      + record(skip, struct.pack("<I", size - 16)) + record(drain)
                      for size in (128 << 10, (128 << 10) - 256))
    return [bytes([options]) + start + body + others for options, body in [
        (1, heap), (3, heap), (4, calls), (12, calls), (21, calls + heap), (5, filler + calls)]]


def toml():
    return [b'# settings\nservice = "a\\tb\\u00e9"\r\nport = 8_126\nrate = -1.5\nlive-heap = true\n'
            b"tags = ['a:b', \"c:d\", # more\n 1,]\n"]


def kallsyms():
    return [b"ffffffff81000000 T _stext\nffffffff81000000 T start\nffffffff81000010 t __pfx_a\n"
            b"ffffffff81000020 W a\nffffffff81000040 T _etext\nffffffff81000050 D data\n"
            b"ffffffffc0000000 t b\t[ext4]\nffffffffc0001000 t bpf_prog_1\t[bpf]\n"]


def words():
    """In the order of the parsers in texts.c."""
    return [bytes([parser]) + text.encode() for parser, texts in enumerate([
        ["f@arg1/i32,arg2/s,fparg1/80%stack+1,arg3/x%rdx,libc", "f@retval/f64", "f@arg1/S"],
        ["cycles/period=7/kpp", "LLC-store-misses:u", "r1a8", "sched:switch/freq=9/"],
        ["1.5ms-2m", "1.5MiB", "-2h"],
        ["2023-11-14T22:20:30Z-23:00", "yesterday", "23:50-00:10", "last-1h",
         "dprof-20261225T031000.250Z-59000ms-5f3a9c1e.data"],
        ["http://user:word@[::1]:80/path?seconds=1&key=2#end", "https://127.0.0.1"],
        ["a:b,c:d e", "a:b c:d"],
        ["(runtime\\.|tc_)?[^a-c]+al*oc|.*"],
        ["_ZN1a1bIiEEvPKc.isra.0.cold", "_RNvCs1_1a1b", "camlList__map_123", "f@@GLIBC_2.2",
         "_ZN1a4$LT$17h0123456789abcdefE.llvm.1"],
        ["std::map<int, a<b>>::operator<(long) const", "a::…::é\t\u202e日本'"],
        [r"^(a|b+c?){2,30}[^[:digit:]\]]*\b.$|\<é+"],
    ]) for text in texts]


TARGETS = {make.__name__.replace("_", "-"): make for make in [
    trace, folder, file, pprof, gperftools, folded, perf_script, perf_map, jitdump, gopclntab, elf,
    unwind, planner, rings, toml, kallsyms, words]}
