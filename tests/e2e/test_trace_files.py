"""Reading files that are no trace, or only part of one."""
import bz2
import gzip
import lzma
import tarfile

import pytest

from recording import Recording

HEADER = b"\x5d\x2a\x4d\x18\x0c\0\0\0dprof\0\r\n"
CHUNK_MAGIC = b"\x28\xb5\x2f\xfd"
READERS = ["report", "graph", "info", "flame", "export-pprof", "export --format=folded"]


@pytest.fixture(scope="module")
def trace(module_dprof, programs):
    """A trace with samples before its last chunk, and in it."""
    recording = Recording(module_dprof, programs)
    recording.work(100)
    recording.wait_for_samples()
    recording.work(100)
    recording.finish()
    return (module_dprof.folder / "dprof.data").read_bytes()


def put(dprof, contents):
    path = dprof.folder / "dprof.data"
    path.write_bytes(contents)
    dprof.give(path)


@pytest.mark.parametrize("reader", READERS)
def test_a_missing_trace_gives_one_line_and_no_file(dprof, reader):
    message = dprof.error(*reader.split())
    assert "dprof.data: No such file" in message and "dprof record" in message
    assert not list(dprof.folder.iterdir())


@pytest.mark.parametrize("contents, cause", [
    (b"", "is empty; check that the command"),
    (b"some notes\n" * 10, "not a dprof trace"),
    (b"PERFILE2" + bytes(100), "perf.data"),
    (b"# callgrind format\nversion: 1\n", "callgrind's format"),
    (gzip.compress(b"v 10400 3\nX /bin/true\n"), "heaptrack's own file"),
    (b"\x7fELF" + bytes(100), "a program"),
    (gzip.compress(b"profile"), "not a dprof trace"),
    (gzip.compress(b""), "is empty; check that the command"),
    (lzma.compress(b"main 1\n"), "xz -dc"),
    (bz2.compress(b"main 1\n"), "bzip2 -dc"),
    (gzip.compress(tarfile.TarInfo("a").tobuf(tarfile.GNU_FORMAT)), "a tar archive; extract"),
    (tarfile.TarInfo("a").tobuf(tarfile.USTAR_FORMAT) + b"\n\t1aee fib (/a)\n", "a tar archive"),
    (b"PK\3\4" + bytes(30), "a zip archive"),
    (b"goroutine profile: total 7\n1 @ 0x4308f6\n", "without debug=1"),
    (b"threadcreate profile: total 7\n6 @\n", "without debug=1"),
    (b"goroutine 1 [running]:\nmain.main()\n", "without debug=2"),
    (b"               w      55cb39818aee fib\n", "-F comm,tid,time,ip,sym"),
    (b"\n\t    1aee fib\n", "-F comm,tid,time,ip,sym"),
    (HEADER + b"\2\0\0\0", "upgrade dprof"),
    (HEADER[:9], "cut short"),
    (HEADER + b"\1\0\0\0", "cut short"),
    (HEADER + b"\1\0\0\0" + bytes(100), "damaged"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_file_that_is_no_trace_gives_one_line(dprof, contents, cause):
    put(dprof, contents)
    assert cause in dprof.error("report")
    assert cause in dprof.error("report", "-i", "-", input=contents)


def test_a_folder_or_a_private_trace_gives_one_line(dprof):
    assert "is a folder" in dprof.error("report", "-i", ".")
    put(dprof, b"")
    (dprof.folder / "dprof.data").chmod(0)
    assert "Permission denied" in dprof.error("report")


@pytest.mark.parametrize("spoil, warning", [
    (lambda trace: trace[:-1], "cut short"),
    (lambda trace: trace[:-1] + bytes([trace[-1] ^ 1]), "damaged"),
], ids=["cut", "flipped"])
def test_a_spoilt_last_chunk_leaves_the_others(dprof, trace, spoil, warning):
    whole_part = dprof.folded("-i", "-", input=trace[:trace.rindex(CHUNK_MAGIC)])
    assert whole_part.total()
    put(dprof, spoil(trace))
    assert dprof.folded() == whole_part
    assert not dprof.info()["complete"]
    for reader in READERS:
        result = dprof.run(*reader.split())
        assert f"dprof.data is {warning}" in result.out + result.err, reader


def test_a_segment_of_a_newer_format_leaves_the_earlier_ones(dprof, trace):
    put(dprof, trace)
    whole = dprof.folded()
    put(dprof, trace + trace.replace(HEADER + b"\1", HEADER + b"\2"))
    assert dprof.folded() == whole
    shown = dprof.run("report").out
    assert "of a newer format" in shown and "upgrade dprof" in shown


def test_rubbish_after_the_end_costs_no_sample(dprof, trace):
    put(dprof, trace + b"rubbish")
    assert dprof.folded() == dprof.folded("-i", "-", input=trace)
    assert f"damaged in the chunk that starts at byte {len(trace):,}" in dprof.run("report").out
