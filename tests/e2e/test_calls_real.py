"""record --calls on programs that were not written for it."""
import collections
import re

from harness import require


def callgrinds_counts(text):
    """With a function's clones under its own name, as dprof has them."""
    counts = collections.Counter()
    for name, count in re.findall(r"^cfn=(.*?)(?:'\d+)?\ncalls=(\d+)", text, re.M):
        counts[name.split(".")[0]] += 0 if ".cold" in name else int(count)
    return counts


def test_counts_are_callgrinds(dprof, programs):
    (dprof.folder / "main.c").write_text("""
        #include <stdio.h>
        #include <zstd.h>
        static char text[1 << 16], packed[1 << 17];
        int main(void) {
            size_t size = fread(text, 1, sizeof text, stdin);
            for (int level = 1; level < 18; level += 4)
                printf("%zu\\n", ZSTD_decompress(text, sizeof text, packed,
                                 ZSTD_compress(packed, sizeof packed, text, size, level)));
        }""")
    dprof.run_program("cc", "-O2", "-o", "prog", "main.c", "-l:libzstd.a")
    text = b"".join(path.read_bytes() for path in sorted(programs.sources.glob("calls/*.c")))
    plain = dprof.run_program(require("valgrind"), "--tool=callgrind", "--compress-strings=no",
                              "--callgrind-out-file=counts", "./prog", input=text)
    expected = callgrinds_counts((dprof.folder / "counts").read_text())
    for mode in ("--calls", "--count-only"):
        assert dprof.record(mode, "--no-libcalls", "./prog", input=text).out == plain.out
        counts = collections.Counter()
        for stack, count in dprof.folded("--metric", "calls").items():
            counts[stack[-1]] += count
        assert len(counts) > 50
        assert counts == {name: expected[name] for name in counts}


def test_the_compiler_writes_the_same_code(dprof):
    source = b"template <int n> int f(int x) { return n * x; } int g(int x) { return f<7>(x); }"
    command = [require("g++"), "-O2", "-S", "-x", "c++", "-o", "-", "-"]
    plain = dprof.run_program(*command, input=source)
    assert dprof.record("--calls", *command, input=source).out == plain.out
    info = dprof.info()
    (compiler,) = [module for module in info["traced"] if module["name"] == "cc1plus"]
    assert info["calls_lost"] == 0 and compiler["left_out"] < compiler["functions"] / 20
