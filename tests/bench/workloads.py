"""The programs to profile. Each runs under `prefix`, a recorder's command, and returns its Cost."""
import os
import shutil
import socket
import time
from pathlib import Path

import process

REGEX_SOURCE = Path(__file__).resolve().with_name("regex.cpp")
REGEX_ROUNDS = 1_000_000
# Recording it fills the cache with the kernel's symbols.
IN_THE_KERNEL = ["dd", "if=/dev/zero", "of=/dev/null", "count=200000"]
REDIS_LOAD = "-q -P 16 -r 100000 -t set,get,lpush,zadd,hset".split()


def build_regex(bench):
    program = bench.folder / "regex"
    process.run(["g++", "-O2", "-g", REGEX_SOURCE, "-o", program])
    return program


def regex(bench, prefix, folder, rounds=REGEX_ROUNDS):
    return process.run([*prefix, bench.once(build_regex), rounds], cwd=folder)


def build_small_program(bench, source):
    program = bench.folder / Path(source).stem
    process.run(["gcc", "-O2", "-g", "-pthread", REGEX_SOURCE.with_name(source), "-o", program])
    return program


def small_program(bench, prefix, folder, source, arguments=()):
    return process.run([*prefix, bench.once(build_small_program, source), *arguments], cwd=folder)


def prepare_cc1plus(bench):
    source = bench.folder / "regex.ii"
    process.run(["g++", "-E", REGEX_SOURCE, "-o", source])
    compiler = process.output(["g++", "-print-prog-name=cc1plus"]).strip()
    return [compiler, "-quiet", "-O2", source, "-o", "/dev/null"]


def cc1plus(bench, prefix, folder):
    return process.run([*prefix, *bench.once(prepare_cc1plus)], cwd=folder)


def link_redis_server(bench):
    """Debian's server is redis-check-rdb by another name; its own package would start a service."""
    program = shutil.which("redis-server") or shutil.which("redis-check-rdb")
    if not program:
        raise process.Failure("Redis is not installed; try 'make setup'")
    link = bench.folder / "redis-server"
    link.symlink_to(program)
    return link


def redis_with_symbols():
    """Debian's is stripped, so uftrace would find only its exported functions."""
    program = os.environ.get("REDIS_WITH_SYMBOLS")
    return Path(program).absolute() if program else None


def connect_when_ready(server, path):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and not server.ends_within(0.005):
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(str(path)) == 0:
            return connection
        connection.close()
    raise server.failure("did not start to listen")


def redis(bench, prefix, folder, requests=1_000_000, program=None):
    path = folder / "r.sock"
    program = program or bench.once(link_redis_server)
    command = [program, "--port", "0", "--unixsocket", path, "--save", ""]
    with process.Process([*prefix, *command], cwd=folder) as server:
        with connect_when_ready(server, path) as connection:
            process.run(["redis-benchmark", "-s", path, "-n", requests, *REDIS_LOAD])
            connection.sendall(b"SHUTDOWN NOSAVE\r\n")
            return server.finish()


def true(bench, prefix, folder):
    return process.run([*prefix, "true"], cwd=folder)


CPU_WORKLOADS = {"regex": regex, "cc1plus": cc1plus, "Redis": redis}
