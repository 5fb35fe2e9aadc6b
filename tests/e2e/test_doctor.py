"""doctor's verdicts, against what the other commands then do."""
import errno
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import IS_ROOT, require, require_sampling
from workers import place

LIBRARIES = {"libcapstone": r"libcapstone\.so\.\d+", "libcurl": r"libcurl\.so\.4",
             "libmicrohttpd": r"libmicrohttpd\.so\.12", "libdebuginfod": r"libdebuginfod\.so\.1"}
# The sanitizer's search for leaks at the exit uses ptrace.
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}


class Patient:
    """Runs doctor, and then record, in the same circumstances."""

    def __init__(self, dprof, *before, binary=None, **options):
        require_sampling()
        self.dprof, self.options = dprof, options
        self.words = [*before, binary or dprof.binary]
        result = self.run("doctor", "--format", "json")
        found = json.loads(result.out)
        self.sampler, self.settings = found["sampler"], found["settings"]
        self.checks = {check["name"]: check for check in found["checks"]}
        assert result.status == (0 if self.sampler else 1) and not result.err

    def run(self, *arguments):
        return self.dprof.run_program(*self.words, *arguments, status=None, **self.options)

    def verdict(self, name):
        return self.checks[name]["verdict"]

    def assert_agrees(self, name, *arguments):
        """record works if the verdict is yes, and otherwise fails with the same remedy."""
        result = self.run("record", *arguments)
        assert (result.status == 0) == (self.verdict(name) == "yes"), (name, result.err)
        assert result.status == 0 or self.checks[name]["remedy"] in result.err

    def assert_sampler(self):
        result = self.run("record", "-o", "/dev/null", "true")
        used = None if result.status else "ptrace" if "using ptrace" in result.err else "perf"
        assert self.sampler == used, result.err
        return result


def lone_user():
    """Words for a user whose allowance of locked memory no other test's recorder shares."""
    uid = 2_000 + os.getpid() % 50_000
    return [require("setpriv"), f"--reuid={uid}", f"--regid={uid}", "--clear-groups"] * IS_ROOT


def without_locked_memory(dprof):
    return Patient(dprof, *lone_user(), privileged=True, cwd="/",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))


@pytest.mark.parametrize("privileged", [False, True])
def test_the_verdicts_are_what_record_does(dprof, programs, privileged):
    if privileged and not IS_ROOT:
        pytest.skip("the tests do not run as root")
    patient = Patient(dprof, privileged=privileged)
    assert patient.sampler == "perf"
    patient.assert_sampler()
    patient.assert_agrees("perf-events", "--sampler", "perf", "true")
    patient.assert_agrees("ptrace", "--sampler", "ptrace", "true")
    patient.assert_agrees("hardware-counters", "-e", "cycles", "true")
    patient.assert_agrees("tracepoints", "--syscalls", "--syscall-tracer", "tracepoints", "true")
    patient.assert_agrees("runtime", "--heap", "--", "true")
    patient.assert_agrees("kernel-stacks", "-e", "context-switches", "true")
    sleeper = dprof.start_program("sh", "-c", "echo; read line", stdin=subprocess.PIPE,
                                  privileged=privileged)
    sleeper.stdout.readline()
    patient.assert_agrees("ptrace-attach", "--sampler", "ptrace", "-p", sleeper.pid,
                          "--duration", "50ms")

    symbols = dprof.run_program("tail", "-1", "/proc/kallsyms", privileged=privileged).out
    assert (patient.verdict("kernel-symbols") == "yes") == bool(int(symbols.split()[0], 16))
    watch = dprof.run_program(programs.build("has_watchpoints.c"), status=None)
    assert (patient.verdict("watchpoints") == "yes") == (watch.status == 0)
    level = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    assert patient.settings["perf_event_paranoid"] == level
    if level == 2 and patient.settings["uid"]:
        command = patient.checks["kernel-stacks"]["command"]
        assert command == "sudo sysctl kernel.perf_event_paranoid=1"
        assert "'sudo sysctl" not in dprof.run("doctor").out  # it has a line of its own
    if patient.settings["kptr_restrict"] == 0:
        assert "kptr_restrict" not in str(patient.checks["kernel-symbols"])


@pytest.mark.parametrize("code", [errno.EPERM, errno.ENOSYS, errno.EACCES])
def test_without_perf_events(dprof, programs, code):
    patient = Patient(dprof, programs.build("forbid_perf.c"), code)
    assert patient.settings["seccomp_filter"]
    assert "seccomp" in patient.checks["perf-events"]["detail"]
    assert (patient.verdict("perf-events"), patient.verdict("watchpoints")) == ("no", "untested")
    patient.assert_agrees("perf-events", "--sampler", "perf", "true")
    patient.assert_sampler()


@pytest.mark.parametrize("perf, ptrace, sampler", [
    (None, "deny", "perf"), (None, "kill", "perf"), ("deny", "deny", None),
    ("kill", None, "ptrace"), ("kill", "kill", None)])
def test_filters_that_deny_or_kill(dprof, programs, perf, ptrace, sampler):
    forbid = programs.build("forbid_call.c")
    before = [word for call, action in (("perf", perf), ("ptrace", ptrace)) if action
              for word in (forbid, call, action)]
    patient = Patient(dprof, *before, env=NO_LEAK_CHECK)
    assert patient.sampler == sampler
    patient.assert_sampler()
    for name, action in (("perf-events", perf), ("ptrace", ptrace), ("ptrace-attach", ptrace)):
        if action:
            assert patient.verdict(name) == "no"
            assert ("kills" if action == "kill" else "forbids") in patient.checks[name]["detail"]
    if ptrace == "deny":
        patient.assert_agrees("ptrace", "--sampler", "ptrace", "true")


def test_little_locked_memory(dprof):
    patient = without_locked_memory(dprof)
    check = patient.checks["locked-memory"]
    assert patient.settings["memlock_bytes"] == 0
    assert check["command"] == "sudo prlimit --pid $$ --memlock=8388608"
    result = patient.assert_sampler()
    assert check["remedy"] in result.err
    if check["verdict"] == "partly":
        assert re.match(r"only .* of each stack", check["detail"])[0] in result.err


def test_locked_memory_that_another_recorder_holds(dprof):
    other = dprof.start_program(*lone_user(), dprof.binary, "record", "-o", "/dev/null", "sh", "-c",
                                "echo; cat", stdin=subprocess.PIPE, privileged=True, cwd="/")
    other.stdout.readline()
    patient = without_locked_memory(dprof)
    result = patient.assert_sampler()
    assert patient.verdict("locked-memory") == ("no" if result.status else "partly")
    assert patient.checks["locked-memory"]["remedy"] in result.err
    assert not result.status or patient.verdict("hardware-counters") == "untested"
    dprof.finish(other)


def test_a_missing_or_damaged_runtime(dprof):
    folder = dprof.folder / "odd; \x1b[1m"
    folder.mkdir()
    binary = shutil.copy(dprof.binary, folder)
    patient = Patient(dprof, binary=binary)
    assert patient.verdict("runtime") == "no"
    patient.assert_agrees("runtime", "--heap", "--", "true")
    (folder / "libdprof.so").write_text("no library")
    table = patient.run("doctor").out
    assert "is damaged" in table and "\x1b" not in table


def test_libraries_that_do_not_load(dprof):
    known = dprof.run_program("/sbin/ldconfig", "-p").out
    assert set(map(Patient(dprof).verdict, LIBRARIES)) == {"yes"}
    for pattern in LIBRARIES.values():
        for soname in re.findall(pattern, known):
            (dprof.folder / soname).write_text("no library")
    patient = Patient(dprof, env={"LD_LIBRARY_PATH": str(dprof.folder)})
    for name in LIBRARIES:
        assert patient.verdict(name) == "no"
        if os.path.exists("/usr/bin/apt-get"):
            assert re.fullmatch(rf"sudo apt-get install {name}\d+", patient.checks[name]["command"])


@pytest.mark.parametrize("state, verdict", [
    ("missing", "yes"), ("deep", "yes"), (0o700, "yes"), (0o777, "no"), (0o500, "no"),
    ("off", "no"), ("under a file", "no")])
def test_the_cache(dprof, programs, state, verdict):
    base = dprof.cache / "a/b" if state in ("deep", "under a file") else dprof.cache
    if state == "under a file":
        (dprof.cache / "a").touch()
    if isinstance(state, int):
        (base / "dprof").mkdir()
        dprof.give(base / "dprof").chmod(state)
    env = {"XDG_CACHE_HOME": str(base)} | ({"DPROF_CACHE_SIZE": "0"} if state == "off" else {})
    patient = Patient(dprof, env=env)
    assert patient.verdict("cache") == verdict
    assert patient.run("record", place(dprof, programs), 60).status == 0
    assert bool(list(dprof.cache.rglob("dprof/*"))) == (verdict == "yes")


def test_the_debug_file_is_the_one_with_the_c_librarys_build_id(dprof):
    maps = dprof.run_program("cat", "/proc/self/maps").out
    notes = dprof.run_program(require("readelf"), "-n", re.search(r"/\S+/libc\.so\.6", maps)[0]).out
    first, rest = re.search(r"Build ID: (..)(\w+)", notes).groups()
    path = f"/usr/lib/debug/.build-id/{first}/{rest}.debug"
    check = Patient(dprof).checks["debug-files"]
    assert (check["detail"] == path) == (check["verdict"] == "yes") == os.path.exists(path)


def test_it_writes_nothing_and_asks_no_server(dprof):
    hide = [*dprof.in_namespace("--mount"), "sh", "-c",
            'mount -t tmpfs none /usr/lib/debug && exec "$@"', "sh"]
    home = dprof.folder.parent
    before = set(home.rglob("*"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://me:secret@127.0.0.1:{server.getsockname()[1]}"
        patient = Patient(dprof, *hide, env={"DEBUGINFOD_URLS": url})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert patient.verdict("debug-files") == "no" and "secret" not in str(patient.checks)
    assert patient.checks["debug-files"]["command"] == "sudo apt-get install libc6-dbg"
    assert set(home.rglob("*")) == before


def test_the_table_says_the_same(dprof):
    patient = Patient(dprof, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "untested" not in [patient.verdict(name) for name in ("ptrace", "ptrace-attach")]
    table = dprof.on_terminal("doctor", env={"NO_COLOR": "1"}).out
    for name, check in patient.checks.items():
        assert re.search(rf"^{name} +{check['verdict']} ", table, re.MULTILINE)
        assert not check["command"] or f"$ {check['command']}\n" in table
    assert "use table or json" in dprof.error("doctor", "--format", "csv", status=2)
