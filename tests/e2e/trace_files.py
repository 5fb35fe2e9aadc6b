"""Takes traces apart and builds them by hand, from dprof-trace(5) alone."""
import subprocess

from pprof_files import varint

HEADER = b"\x5d\x2a\x4d\x18\x0c\0\0\0dprof\0\r\n\1\0\0\0"
CHUNK_MAGIC = b"\x28\xb5\x2f\xfd"


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, stdout=subprocess.PIPE,
                          check=True).stdout


def chunks(trace):
    """The records of each chunk."""
    return [zstd(CHUNK_MAGIC + rest, "-d") for rest in trace.split(CHUNK_MAGIC)[1:]]


def segment(*chunks):
    return HEADER + b"".join(zstd(chunk, "--check") for chunk in chunks)


def sized(data):
    return varint(len(data)) + data


def fields(*values):
    """Numbers, texts, and bytes that stay as they are."""
    return b"".join(varint(value) if isinstance(value, int)
                    else value.encode() + b"\0" if isinstance(value, str) else value
                    for value in values)


def record(kind, *values):
    return varint(kind) + sized(fields(*values))
