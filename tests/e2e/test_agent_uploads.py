"""The agent's spool and sender, against the stand-in servers of backends.py."""
import gzip
import os
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from backends import HANG, Datadog, Pyroscope, Reply
from go_pprof import top
from harness import IS_ROOT, TIMEOUT_S, require

KEY = "0123456789abcdefKEY3456789abcdef"
SUMMARY = re.compile(r"uploads: (\d+) sent, (\d+) dropped, (\d+) left")
COMMON = ["--spool", "spool", "-l", "notice", "--exit-timeout", "100s"]


def start(agent, *arguments, period="100ms", **options):
    """The service lasts until end()."""
    return agent.start(*COMMON, "-u", period, *arguments, "--", "cat", stdin=subprocess.PIPE,
                       **options)


def counts(log):
    """Sent, dropped and left."""
    return tuple(map(int, SUMMARY.search(log).groups()))


def end(agent, process):
    return agent.finish(process).err


def once(agent, *arguments, **options):
    """One window."""
    return agent.run(*COMMON, *arguments, "--", "true", **options).err


def spooled(agent):
    return sorted(agent.folder.glob("spool/*/*"))


def numbers(uploads):
    return [int(upload.tags["profile_seq"]) for upload in uploads]


def read_until(process, pattern):
    log = ""
    while not re.search(pattern, log, re.DOTALL):
        assert select.select([process.stderr], [], [], TIMEOUT_S)[0], log
        line = os.read(process.stderr.fileno(), 1 << 16).decode()
        assert line, log
        log += line
    return log


def test_windows_reach_both_services(agent, programs):
    with Datadog() as datadog, Pyroscope() as pyroscope:
        result = agent.run(*COMMON, "-U", datadog.url, "--pyroscope", pyroscope.url, "-u", "200ms",
                           "-S", "shop", "--", programs.build("shares.c"))
    sent = datadog.uploads
    assert numbers(sent) == list(range(len(sent))) and len(sent) > 1
    assert len({upload.tags["runtime-id"] for upload in sent}) == 1
    assert counts(result.err) == (3 * len(sent), 0, 0) and spooled(agent) == []
    assert list(sent[0].profile.types) == ["cpu-time", "cpu-samples", "alloc-space",
                                           "alloc-samples"]
    at_pyroscope = [upload.profile.total("cpu", "main") for upload in pyroscope.uploads
                    if "cpu" in upload.profile.types]
    assert [upload.profile.total("cpu-time", "main") for upload in sent] == at_pyroscope
    busiest = sent[at_pyroscope.index(max(at_pyroscope))].profile
    (agent.folder / "profile.pb.gz").write_bytes(gzip.compress(busiest.plain))
    assert top(agent.dprof)["main"][1] == max(at_pyroscope) > 0


def test_an_outage_loses_nothing(agent):
    with Datadog(listening=False, faults=[None, 503, None, 429]) as server:
        process = start(agent, "-U", server.url)
        read_until(process, "try 1 failed")
        server.listen()
        server.wait_for(5)
        log = end(agent, process)
    assert numbers(server.uploads) == list(range(len(server.uploads)))
    assert "takes uploads again" in log and counts(log) == (len(server.uploads), 0, 0)


def test_a_server_that_hangs_holds_up_neither_recording_nor_the_other(agent):
    with Datadog(outage=HANG) as hanging, Pyroscope() as working:
        process = start(agent, "-U", hanging.url, "--pyroscope", working.url, "--preset",
                        "cpu_only", "--upload-timeout", "500ms")
        working.wait_for(8)
        log = end(agent, process)
    sent, dropped, left = counts(log)
    assert dropped == 0 and left == len(spooled(agent)) >= 8 and sent >= 8


def test_the_spool_survives_a_restart_and_holds_no_key(agent):
    variables = {"DD_API_KEY": KEY, "DPROF_PYROSCOPE_TOKEN": KEY[::-1]}
    with Datadog(api_key=KEY, outage=Reply(500, KEY.encode())) as datadog, Pyroscope(
            token=KEY[::-1], outage=503) as pyroscope, Datadog() as other:
        words = ["--agentless", "true", "-U", datadog.url, "--pyroscope", pyroscope.url]
        log = once(agent, *words, "-V", "old", "-l", "debug", env=variables)
        assert counts(log) == (0, 0, 3)
        stored = b"".join(path.read_bytes() for path in spooled(agent)) + log.encode()
        assert KEY.encode() not in stored and KEY[::-1].encode() not in stored
        assert {path.stat().st_mode & 0o777 for path in spooled(agent)} == {0o600}
        # They are for those servers only.
        assert counts(once(agent, "-U", other.url)) == (1, 0, 0)
        datadog.outage = pyroscope.outage = None
        assert counts(once(agent, *words, "-V", "new", env=variables)) == (6, 0, 0)
    assert [upload.tags["version"] for upload in datadog.uploads] == ["old", "new"]
    assert spooled(agent) == []


def test_a_full_spool_drops_the_oldest_and_counts_them(agent):
    with Datadog(outage=Reply(429, headers={"Retry-After": 3600})) as server:
        process = start(agent, "-U", server.url, "--spool-size", "12K", period="50ms")
        log = read_until(process, "try 1 failed(.*?the spool is full){3}") + end(agent, process)
        assert len(server.arrivals) == 1  # even at the end
        sent, dropped, left = counts(log)
        assert sent == 0 and 0 < left == len(spooled(agent)) <= 3
        assert dropped == sum(map(int, re.findall(r"dropped (\d+) upload", log)))
        server.outage = None
        once(agent, "-U", server.url)
    assert numbers(server.uploads) == [*range(dropped, dropped + left), 0]


def test_what_cannot_be_sent_is_dropped_with_its_cause(agent):
    with Datadog(outage=503) as server:
        once(agent, "-U", server.url)
        once(agent, "-U", server.url)
        once(agent, "-U", server.url)
        stale, cut, altered = spooled(agent)
        # This is for another server, and from 1970.
        stale.rename(stale.with_name(f"{1:016x}-{1:08x}-{1:016x}.upload"))
        cut.write_bytes(cut.read_bytes()[:100])
        altered.write_bytes(altered.read_bytes().replace(b"native", b"nativ3"))
        (cut.parent / "notes.txt").touch()
        server.outage = 403
        log = once(agent, "-U", server.url)
    assert log.count("is damaged") == 2 and "over a day" in log and "HTTP 403" in log
    assert counts(log) == (0, 4, 0) and [path.name for path in spooled(agent)] == ["notes.txt"]


def test_an_upload_larger_than_the_spool(agent):
    with Datadog() as server:
        log = once(agent, "-U", server.url, "--spool-size", "100")
    assert "raise --spool-size" in log and counts(log) == (0, 1, 0)


@pytest.mark.parametrize("fault", [Reply(500), HANG], ids=["error", "time-out"])
def test_one_profile_that_fails_the_server_does_not_block_the_rest(agent, fault):
    class Choking(Datadog):
        def answer(self, request):
            return fault if b"profile_seq:0," in request.body else super().answer(request)

    with Choking() as server:
        limit = ["--upload-timeout", "300ms"] if fault == HANG else []
        process = start(agent, "-U", server.url, *limit)
        server.wait_until(lambda: {1, 2, 3} <= set(numbers(server.uploads)))
        assert counts(end(agent, process))[1] == 0


@pytest.mark.parametrize("kind, keyword, variable, words", [
    (Datadog, "api_key", "DD_API_KEY", ["--agentless", "true", "-U"]),
    (Pyroscope, "token", "DPROF_PYROSCOPE_TOKEN", ["--pyroscope"])])
def test_a_profile_is_not_sent_with_another_agents_key(agent, kind, keyword, variable, words):
    with kind(outage=503, **{keyword: KEY}) as server:
        words = ["--preset", "cpu_only", *words, server.url]
        once(agent, *words, "-V", "theirs", env={variable: KEY[::-1]})
        server.outage = None
        log = once(agent, *words, "-V", "ours", env={variable: KEY})
    assert "has 1 upload for another address or key" in log
    assert [upload.tags["version"] for upload in server.uploads] == ["ours"]


def test_strange_files_in_the_spool_are_not_sent_and_block_nothing(agent):
    with Datadog(outage=503) as server:
        once(agent, "-U", server.url, "-V", "old")
        (real,) = spooled(agent)
        link, folder, unreadable, foreign = (real.with_name(f"{int(real.name[:16], 16) - i:016x}"
                                                            + real.name[16:]) for i in range(1, 5))
        link.symlink_to(real)
        folder.mkdir()
        agent.dprof.give(real.replace(unreadable))
        if IS_ROOT:
            foreign.write_bytes(unreadable.read_bytes())
            foreign.chmod(0o666)
        unreadable.chmod(0)
        server.outage = None
        log = once(agent, "-U", server.url, "-V", "new")
    assert [upload.tags["version"] for upload in server.uploads] == ["new"]
    assert counts(log) == (1, 1 + IS_ROOT, 0) and ("another user's" in log) == IS_ROOT


def in_namespace(agent, script, flags="-rm"):
    """The words that run `script`, and then dprof in its place, with mounts of their own."""
    words = [require("unshare"), flags, "sh", "-c", f'{script} && exec "$@"', "sh"]
    if agent.dprof.run_program(*words[:2], "true", status=None).status:
        pytest.skip("ordinary users may not make a mount namespace here")
    return words


def test_a_full_disk_is_counted_and_survived(agent):
    script = "mkdir spool && mount -t tmpfs -o size=64k none spool && fallocate -l 64k spool/filler"
    with Datadog() as server:
        process = start(agent, "-U", server.url, before=in_namespace(agent, script))
        log = read_until(process, "(.*?No space left on device; make room){2}")
        spool = Path(f"/proc/{process.pid}/root") / (agent.folder / "spool").relative_to("/")
        (spool / "filler").unlink()
        server.wait_for(2)
        log += end(agent, process)
    sent, dropped, left = counts(log)
    assert numbers(server.uploads) == list(range(dropped, dropped + sent)) and left == 0


def test_windows_that_never_reach_the_spool_are_counted(agent):
    """The agent's first process is stopped until its worker has had to drop some."""
    with Datadog() as server:
        process = start(agent, "-U", server.url, "--preset", "cpu_only", period="10ms")
        server.wait_for(1)
        process.send_signal(signal.SIGSTOP)
        log = read_until(process, "a window is dropped")
        process.send_signal(signal.SIGCONT)
        server.wait_until(lambda: max(numbers(server.uploads)) >= len(server.uploads))
        log += end(agent, process)
    missing = max(numbers(server.uploads)) + 1 - len(server.uploads)
    assert int(re.search(r"; (\d+) windows? never reached the spool", log)[1]) >= missing > 0


def test_a_line_that_a_helper_could_not_log_is_counted(agent):
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with open(reader, "rb", buffering=0) as log, Datadog() as server:
        with open(writer, "wb", buffering=0) as full:
            while full.write(bytes(4096)):
                continue
            process = start(agent, "-U", server.url, "--spool-size", 100, "-l", "error",
                            "--trace-dir", "traces", stderr=full)
        deadline = time.monotonic() + TIMEOUT_S
        while len(list(agent.folder.glob("traces/*.data"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        text = log.read(1 << 20)
        end(agent, process)
        text += log.readall()
    assert re.search(rb"the log could not take \d+ of its lines", text)


DOCKER_ID, FARGATE_ID = "3f" * 32, "a1" * 16 + "-1234567890"


@pytest.mark.parametrize("path, expected", [
    (f"/docker/{'0' * 64}/kubepods.slice/cri-containerd-{DOCKER_ID}.scope", DOCKER_ID),
    (f"/ecs/{FARGATE_ID[:32]}/{FARGATE_ID}", FARGATE_ID),
    (f"/user.slice/{'a' * 65}", None)], ids=["containerd", "fargate", "none"])
def test_the_container_is_named(agent, path, expected):
    (agent.folder / "cgroup").write_text(f"0::{path}\n")
    (agent.folder / "cgroups").mkdir()
    script = "mount --bind cgroup /proc/$$/cgroup && mount --rbind cgroups /sys/fs/cgroup"
    with Datadog() as server:
        agent.run(*COMMON, "-U", server.url, "--heap=1", "--", "sh", "-c", ":",
                  before=in_namespace(agent, script, "-rmC"), env={"DD_EXTERNAL_ENV": "cn-a,pu-b"})
    (upload,) = server.uploads
    inode = (agent.folder / "cgroups").stat().st_ino
    assert [upload.headers[f"Datadog-{name}"]
            for name in ("Container-ID", "Entity-ID", "External-Env")] == [
        expected, f"ci-{expected}" if expected else f"in-{inode}", "cn-a,pu-b"]
    assert {sample.labels.get("container_id") for sample in upload.profile.samples} == {expected}
    assert upload.tags.get("ddprof.custom_ctx") == (expected and "container_id")
    assert upload.tags["runtime_platform"] == f"{os.uname().machine}-unknown-linux-gnu"
    assert upload.tags["number_of_cpu_cores"] == upload.tags["number_hw_concurent_threads"] == str(
        os.sysconf("SC_NPROCESSORS_ONLN"))


def test_the_debug_prefix_gets_what_datadog_does(agent):
    with Datadog() as server:
        process = start(agent, "-U", server.url, "--debug_pprof_prefix", "p-")
        server.wait_for(3)
        end(agent, process)
        once(agent, "-U", server.url, "--debug_pprof_prefix", "only-", "--do_export", "false")
    files = sorted(agent.folder.glob("p-*"))
    assert [subprocess.check_output(["zstd", "-dc", path]) for path in files] == [
        upload.profile.plain for upload in server.uploads]
    start_time = time.gmtime(server.uploads[0].profile.start_ns // 10**9)
    assert files[0].name == time.strftime("p-%Y%m%dT%H%M%SZ.pprof.zst", start_time)
    assert len(list(agent.folder.glob("only-*Z.pprof.zst"))) == 1


def test_agents_that_share_a_spool_send_each_upload_once(agent):
    with Datadog() as server:
        processes = [start(agent, "-U", server.url, period="20ms") for _ in range(2)]
        server.wait_for(20)
        logs = [end(agent, process) for process in processes]
    sent = [(upload.tags["runtime-id"], upload.tags["profile_seq"]) for upload in server.uploads]
    assert len(sent) == len(set(sent)) == sum(counts(log)[0] for log in logs)


@pytest.mark.parametrize("variable, place", [("HOME", ".local/state/dprof"),
                                             ("XDG_STATE_HOME", "dprof"), ("TMPDIR", "")])
def test_the_usual_places_of_the_spool(agent, variable, place):
    with Datadog(outage=503) as server:
        agent.run("-U", server.url, "-S", "../a", "--", "true",
                  env={"HOME": "/nonexistent", variable: str(agent.folder)})
    assert len(list((agent.folder / place).glob("dprof-spool-*-.._a/*.upload"))) == 1


def test_a_spool_that_others_can_write_to_is_refused(agent):
    with Datadog(outage=503) as server:
        once(agent, "-U", server.url)
        spooled(agent)[0].parent.chmod(0o777)
        server.outage = None
        assert "others can write to the spool" in once(agent, "-U", server.url)
    assert server.uploads == []


def test_the_service_gets_no_secret(agent):
    variables = {"DD_API_KEY": KEY, "DPROF_PYROSCOPE_USER": "me", "DPROF_PYROSCOPE_PASSWORD": KEY}
    with Pyroscope(basic=f"me:{KEY}") as server:
        result = agent.run(*COMMON, "--pyroscope", server.url, "--", "env", env=variables)
    assert "DPROF_PYROSCOPE_USER=me" in result.out and KEY not in result.out
    assert len(server.uploads) == 2
