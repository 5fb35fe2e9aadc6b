"""`dprof upload`, against the stand-in servers of backends.py."""
import base64
import gzip
import random
import re
import time

import pytest

from backends import HANG, HANG_UP, Datadog, Pyroscope, Reply, make_certificate
from go_pprof import top
from pprof_files import PprofFile, message

KEY = "0123456789abcdefKEY3456789abcdef"
SERVICES = pytest.mark.parametrize("kind", [Datadog, Pyroscope])


def to(server):
    return ["--pyroscope" if isinstance(server, Pyroscope) else "--url", server.url]


def save(agent, profile):
    (agent.folder / "dprof.data").write_bytes(bytes(profile))


@pytest.fixture
def small(agent):
    """Has no date, and 70 ns of CPU time."""
    save(agent, PprofFile().sample("main;parse", 30).sample("main;emit", 40))
    return agent


@pytest.fixture(scope="module")
def recorded(module_dprof, programs):
    module_dprof.record("--heap=1", "--wall", "--", programs.build("shares.c"))
    return module_dprof


def go_top(dprof, upload, sample_type):
    (dprof.folder / "profile.pb.gz").write_bytes(gzip.compress(upload.profile.plain))
    return top(dprof, f"-sample_index={sample_type}")


def self_costs(rows):
    costs = {}
    for name, cost in rows:
        costs[name] = costs.get(name, 0) + cost
    return {name: cost for name, cost in costs.items() if cost}


def test_a_trace_arrives_at_both_as_report_shows_it(agent, recorded):
    with Datadog() as datadog, Pyroscope() as pyroscope:
        result = agent.upload(*to(datadog), *to(pyroscope), recorded.folder / "dprof.data")
    assert "left out, as the services have no place for them: " in result.err
    (whole,), (cpu, wall, heap) = datadog.uploads, pyroscope.uploads
    for metric, at_datadog, part, at_pyroscope in [
            ("cpu", "cpu-time", cpu, "cpu"), ("samples", "cpu-samples", cpu, "samples"),
            ("wall", "wall-time", wall, "wall"),
            ("alloc-bytes", "alloc-space", heap, "alloc_space"),
            ("alloc-count", "alloc-samples", heap, "alloc_objects"),
            ("live-bytes", "inuse-space", heap, "inuse_space"),
            ("live-count", "inuse-objects", heap, "inuse_objects")]:
        total = sum(row["self"] for row in recorded.report("--metric", metric)["rows"])
        assert whole.profile.total(at_datadog) == part.profile.total(at_pyroscope) == total > 0
    expected = self_costs((row["name"], row["self"])
                          for row in recorded.report("--metric=cpu")["rows"])
    for upload, sample_type in (whole, "cpu-time"), (cpu, "cpu"):
        found = go_top(agent.dprof, upload, sample_type)
        assert sum(own for own, _ in found.values()) == sum(expected.values())
        assert found["mix"][0] == expected["mix"]
    assert go_top(agent.dprof, heap, "alloc_objects") and go_top(agent.dprof, wall, "wall")
    assert [each.profile.period_type for each in (cpu, wall, heap)] == [
        ("cpu", "nanoseconds"), ("wall", "nanoseconds"), ("space", "bytes")]
    assert "worker" in {sample.labels["thread_name"] for sample in whole.profile.samples}
    assert {frozenset(sample.labels) for sample in whole.profile.samples} == {
        frozenset({"process_id", "thread id", "thread_name", "process_name"})}
    assert abs(whole.start - whole.profile.start_ns / 1e9) < 1e-3
    assert cpu.start <= whole.start < whole.end <= cpu.end


def test_the_selection_applies(agent, recorded):
    with Pyroscope() as server:
        agent.upload(*to(server), "-i", recorded.folder / "dprof.data", "--metric=cpu",
                     "--focus=descend", "--time=10ms-")
    (upload,) = server.uploads
    rows = recorded.report("--metric=cpu", "--focus=descend", "--time=10ms-")["rows"]
    assert upload.profile.total("cpu") == sum(row["self"] for row in rows) > 0


def test_a_stretch_of_a_folder_keeps_its_time(agent):
    agent.run("--trace-dir", "traces", "-u", "300ms", "--", "sleep", 2.5)
    with Datadog() as server:
        agent.upload(*to(server), "traces")
        second = int(server.uploads[0].start) + 1
        clock = [time.strftime("%FT%T", time.gmtime(each)) for each in (second, second + 1)]
        agent.upload(*to(server), "traces", "--time", "-".join(clock), env={"TZ": "UTC"})
        agent.upload(*to(server), "traces", "--time", "last-1h")
    whole, part, recent = [(upload.start, upload.end) for upload in server.uploads]
    assert part == pytest.approx((second, second + 1), abs=1e-3, rel=0)
    assert recent == pytest.approx(whole, abs=1e-3, rel=0)


def test_a_file_of_datadogs_is_renamed_and_merged_for_pyroscope(agent):
    save(agent, PprofFile("cpu-time/nanoseconds", "alloc-space/bytes")
         .sample("main;a", 5, 0, tid=1).sample("main;b", 0, 64, tid=1)
         .sample("main;a", 7, 0, tid=2))
    with Pyroscope() as server:
        agent.upload(*to(server))
    assert [upload.profile.samples for upload in server.uploads] == [
        [(["main", "a"], {"cpu": 12}, {})], [(["main", "b"], {"alloc_space": 64}, {})]]


@pytest.mark.parametrize("profile, words", [
    (PprofFile("goroutine/count").sample("main", 1), "no place for goroutine"),
    (PprofFile().sample("main;a", 5).sample("main;b", -3), "negative values")])
def test_what_a_service_would_misread_is_not_sent(agent, profile, words):
    save(agent, profile)
    with Pyroscope() as server:
        assert words in agent.upload(*to(server), status=1).err
    assert server.arrivals == []


def test_an_old_profile_needs_a_new_date(agent):
    save(agent, PprofFile().sample("main", 1).add(9, 1_600_000_000_123_456_789).add(10, 5 * 10**9))
    with Datadog() as datadog, Pyroscope() as pyroscope:
        assert re.search("HTTP 422: profile is outside.*; .*an hour old",
                         agent.upload(*to(datadog), *to(pyroscope), status=1).err)
        before = time.time()
        agent.upload(*to(pyroscope), "--now")
    assert (datadog.uploads[0].start, datadog.uploads[0].end) == pytest.approx(
        (1_600_000_000.123456789, 1_600_000_005.123456789), abs=1e-6)
    assert pyroscope.uploads[0].end >= before
    assert pyroscope.uploads[0].profile.duration_ns == 5 * 10**9


class ManyFunctions(PprofFile):
    def __init__(self, *types):
        super().__init__(*types)
        self.add(3, message(1, 0, 0, 0, self.text("/no/program"), 0, 1))

    def location(self, name):
        """A name is FUNCTION or FUNCTION@LINE."""
        if name not in self.locations:
            function, _, line = name.partition("@")
            if function not in self.strings:
                self.add(5, message(self.text(function), self.text(function)))
            self.locations[name] = len(self.locations) + 1
            self.add(4, message(self.locations[name], 1, 0,
                                message(self.text(function), int(line or 0))))
        return self.locations[name]


@pytest.mark.parametrize("count, padding", [(20000, 0), (3000, 1000)], ids=["stacks", "bytes"])
def test_pyroscopes_limits_cost_no_total(agent, count, padding):
    profile, chance = ManyFunctions("alloc_objects/count", "alloc_space/bytes"), random.Random(1)
    leaves = [(f"group{i % 10}", f"leaf{i}{'x' * padding}", chance.randint(1, 9),
               chance.randint(1, 999)) for i in range(count)]
    # Each of these is heavy by one measure only.
    leaves += [("group0", "many", 10**5, 1), ("group1", "large", 1, 10**7)]
    for group, leaf, blocks, size in leaves:
        profile.sample(f"main;{group};{leaf}", blocks, size)
    save(agent, profile)
    with Pyroscope() as server:
        warning = agent.upload(*to(server)).err
    sent = server.uploads[0].profile
    for column, name in (2, "alloc_objects"), (3, "alloc_space"):
        for group in {leaf[0] for leaf in leaves}:
            assert sent.total(name, group) == sum(row[column] for row in leaves if row[0] == group)
    given = {leaf: [blocks, size] for _, leaf, blocks, size in leaves}
    kept = {sample.stack[2]: list(sample.values.values()) for sample in sent.samples
            if sample.stack[2] != "[smaller stacks]"}
    assert {"many", "large"} <= set(kept) and len(kept) > count / 2
    assert kept == {leaf: given[leaf] for leaf in kept}
    share = max(100 * sent.total(name, "[smaller stacks]") / sent.total(name)
                for name in sent.types)
    assert f"{share:.3g}% of it ends in [smaller stacks]" in warning
    assert go_top(agent.dprof, server.uploads[0], "alloc_objects")["main"][1] == sum(
        row[2] for row in leaves)


def test_lines_go_before_any_function(agent):
    profile = ManyFunctions()
    for line in range(1, 16002):
        profile.sample(f"main;f{line % 2}@{line}", 2)
    save(agent, profile)
    with Pyroscope() as server:
        agent.upload(*to(server))
    sent = server.uploads[0].profile
    assert sorted(sent.samples) == [(["main", "f0"], {"cpu": 16000}, {}),
                                    (["main", "f1"], {"cpu": 16002}, {})]
    assert "lines are left out" in sent.comments[0]


@SERVICES
def test_a_unix_socket(small, kind):
    with kind(socket=small.folder / "s") as server:
        small.upload(*to(server))
        small.upload(to(server)[0], small.folder / "s")
    assert len(server.uploads) == 2


def test_the_forms_of_the_agents_address(small):
    with Datadog() as server:
        small.upload("-H", "127.0.0.1", "-P", server.port)
        small.upload("-U", f"127.0.0.1:{server.port}")
        small.upload("-U", f"{server.url}/profiling/v1/input/")
        small.upload(env={"DD_TRACE_AGENT_URL": server.url, "DD_API_KEY": KEY})
    assert len(server.uploads) == 4


@pytest.mark.parametrize("words, variables, shown", [
    ("", {}, "the Datadog agent at http://localhost:8126"),
    ("-U https://agent -P 9 -H other", {}, "the Datadog agent at https://agent:9"),
    ("-H flag", {"DD_TRACE_AGENT_URL": "variable"}, "the Datadog agent at http://flag:8126"),
    ("", {"DD_AGENT_HOST": "fd00::1"}, "the Datadog agent at http://[fd00::1]:8126"),
    ("--pyroscope https://p/prefix/", {"DD_API_KEY": KEY}, "Pyroscope at https://p/prefix"),
    ("--agentless true", {"DD_API_KEY": KEY},
     "Datadog's intake at https://intake.profile.datadoghq.com"),
    ("--agentless true", {"DD_API_KEY": KEY, "DD_SITE": "datadoghq.eu"},
     "Datadog's intake at https://intake.profile.datadoghq.eu"),
    (f"--agentless true --api_key {KEY} -U us3.datadoghq.com", {},
     "Datadog's intake at https://intake.profile.us3.datadoghq.com")])
def test_addresses_that_are_only_shown(agent, words, variables, shown):
    assert agent.upload("--dry-run", *words.split(), env=variables).out == (
        f"destination: {shown}\ntags sent: service:myservice\n")


@pytest.mark.parametrize("words, cause", [
    (["-U", "ftp://host"], "scheme"), (["-U", "http://host:99999"], "port"),
    (["-U", "http://host:"], "port"), (["-U", "http://:80"], "host"),
    (["-U", "unix://relative"], "absolute"), (["-U", "/" + "x" * 200], "108"),
    (["--pyroscope", f"http://me:{KEY}@host"], "password"),
    (["--pyroscope", f"http://host?key={KEY}"], "query"),
    (["--pyroscope", "http://host/a\r\nb"], "special"),
    (["--pyroscope", "host", "--pyroscope-tenant", "a\r\nX: y"], "tenant has"),
    (["--pyroscope", "host", "--pyroscope-token", f"{KEY}\n"], "token for"),
    (["--pyroscope", "host", "--pyroscope-user", "me"], "needs a user and a password"),
    (["--pyroscope", "host", "--pyroscope-user", "me", "--pyroscope-token", KEY], "not both"),
    (["--pyroscope-tenant", "a"], "no server"), (["--agentless", "true"], "DD_API_KEY"),
    (["--agentless", "true", "--api-key", f"{KEY}\r\nX: y"], "API key has"),
    (["--agentless", "true", "--api-key", KEY, "--site", "a/b"], "not a domain"),
    (["--agentless", "true", "--api-key", KEY, "-U", "http://host"], "in the clear")])
def test_mistakes_in_a_destination(agent, words, cause):
    text = agent.error("--dry-run", *words, command="upload", status=2)
    assert cause in text and "; " in text and KEY not in text


def test_the_intake_over_https(small):
    certificate = make_certificate(small.folder)
    with Datadog(api_key=KEY, certificate=certificate) as server:
        words = ["--agentless", "true", *to(server), "--retries", 0]
        assert "SSL_CERT_FILE" in small.upload(*words, env={"DD_API_KEY": KEY}, status=1).err
        trust = {"SSL_CERT_FILE": str(certificate[0])}
        # The certificate is for 127.0.0.1 only.
        small.upload(*words, "-U", f"https://localhost:{server.port}",
                     env=trust | {"DD_API_KEY": KEY}, status=1)
        assert server.arrivals == []
        assert "check DD_API_KEY" in small.upload(*words, env=trust | {"DD_API_KEY": "wrong"},
                                                  status=1).err
        small.upload(*words, env=trust | {"DD_API_KEY": KEY})
    assert [upload.profile.total("cpu-time") for upload in server.uploads] == [70]


@pytest.mark.parametrize("expected, variables", [
    ({"tenant": "team-a"}, {"TENANT": "team-a"}), ({"token": KEY}, {"TOKEN": KEY}),
    ({"basic": "123:pa ss:é", "tenant": "7"},
     {"USER": "123", "PASSWORD": "pa ss:é", "TENANT": "7"})])
def test_pyroscopes_authentication(small, expected, variables):
    with Pyroscope(**expected) as server:
        assert "refused the credentials (HTTP 401" in small.upload(*to(server), status=1).err
        small.upload(*to(server),
                     env={f"DPROF_PYROSCOPE_{name}": text for name, text in variables.items()})
    assert len(server.uploads) == 1


def test_a_reply_that_repeats_the_password_is_masked(small):
    encoded = base64.b64encode(f"me:{KEY}".encode())
    body = b"\x1b[2J bad\n" + encoded + b" " + b"x" * 160 + KEY.encode() * 9
    with Pyroscope(faults=[Reply(401, body)]) as server:
        text = small.error(*to(server), "--pyroscope-user", "me", "--pyroscope-password", KEY,
                           command="upload", status=1)
    assert "bad ********" in text and "\x1b" not in text
    assert KEY[:6] not in text and encoded[:8].decode() not in text


def test_tags_stay_tags(small):
    bad = ["a:b\r\nX-Evil: 1", "q:x&format=folded", "b:{x}", 'j:"', "9:x", "bare", "empty:",
           "k=v:x", "u:é", "long:" + "x" * 196]
    tags = ["team:core", " k8s.pod-name:a/b:c ", "env:lost", "twice:1", "twice:2", "language:c",
            "service_name:other", "long:" + "x" * 195]
    with Datadog() as datadog, Pyroscope() as pyroscope:
        result = small.upload(*to(datadog), *to(pyroscope), "-S", "a:b{c=d}&\n", "-V", "1.0+x,y:z",
                              "-T", ",".join(bad + tags), "-T", "one:1 two:2",
                              env={"DD_ENV": "prod", "DD_SERVICE": "beaten"})
    assert result.err.count("skipped the tag") == len(bad)
    assert result.err.count("is sent as") == result.err.count("Pyroscope does not get") == 2
    common = {"team": "core", "env": "prod", "version": "1.0_x_y:z", "one": "1", "two": "2",
              "long": "x" * 195}
    sent = datadog.uploads[0].tags
    assert re.fullmatch(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
                        sent.pop("runtime-id"))
    assert sent.pop("profiler_version")
    assert sent == common | {"service": "a:b_c_d___", "k8s.pod-name": "a/b:c", "twice": "1,2",
                             "language": "native", "service_name": "other", "profile_seq": "0"}
    assert pyroscope.uploads[0].tags == common | {
        "service_name": "a_b_c_d___", "k8s_pod_name": "a/b:c", "twice": "2", "language": "c"}


def test_too_many_tags_for_pyroscope(small):
    with Pyroscope() as server:
        result = small.upload(*to(server), "-E", "prod", "-T",
                              ",".join(f"k{i}:v" for i in range(30)))
    assert server.uploads[0].tags["env"] == "prod" and len(server.uploads[0].tags) == 21
    assert result.err.count("it takes only 20") == 11


@pytest.mark.parametrize("fault", [408, 429, 500, 503, HANG, HANG_UP])
def test_faults_that_may_pass_are_retried(small, fault):
    with Pyroscope(faults=[fault]) as server:
        limit = ["--upload-timeout", "1s"] if fault == HANG else []
        assert "trying again in" in small.upload(*to(server), *limit).err
    assert server.uploads[0].profile.total("cpu") == 70


def test_a_refused_connection_is_retried(small):
    with Datadog(listening=False) as server:
        process = small.start(*to(server), "--retries", 10, command="upload")
        assert b"trying again in" in process.stderr.readline()
        server.listen()
        small.finish(process)
    assert len(server.uploads) == 1


def test_retries_back_off_and_end(small):
    with Datadog(outage=502) as failing, Pyroscope() as working:
        result = small.upload(*to(failing), *to(working), "--retries", 2, status=1)
    first, second, third = failing.arrivals
    assert second - first >= 0.25 and third - second >= 0.5
    assert result.err.count("HTTP 502") == 3 and len(working.uploads) == 1


def test_retry_after_is_obeyed(small):
    with Datadog(faults=[Reply(429, headers={"Retry-After": 1})]) as server:
        small.upload(*to(server))
    assert server.arrivals[1] - server.arrivals[0] >= 1


@pytest.mark.parametrize("value", ["3600", "9" * 30, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_ends_the_command(small, value):
    with Datadog(faults=[Reply(503, headers={"Retry-After": value})]) as server:
        assert "asked to come back in" in small.error(*to(server), command="upload", status=1)


@pytest.mark.parametrize("status, words", [
    (400, "rejected the profile"), (403, "refused the credentials"), (404, "takes no profiles"),
    (413, "too large"), (307, "follow no redirect")])
def test_other_statuses_are_explained_and_final(small, status, words):
    with Datadog() as other, Datadog(
            faults=[Reply(status, b"the reason\n", {"Location": other.url})]) as server:
        text = small.error(*to(server), command="upload", status=1)
    assert words in text and f"(HTTP {status}: the reason); " in text and server.url in text
    assert (len(server.arrivals), other.arrivals) == (1, [])


def test_a_long_reply_does_not_undo_a_success(small):
    with Datadog(faults=[Reply(200, b"x" * 10**6)]) as server:
        small.upload(*to(server))
    assert len(server.arrivals) == 1
