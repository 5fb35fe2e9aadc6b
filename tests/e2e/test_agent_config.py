"""The agent's flags, variables, configuration file and log. Nothing here is uploaded."""
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from agent_run import check_destination
from harness import IS_ROOT, NOBODY, ROOT, require

KEY = "0123456789abcdef0123456789abcdef"
# What is not to be profiled still names a destination, in case it were.
FOLDER = ("--trace-dir", "traces")
OFF = {"DD_PROFILING_ENABLED": "false"}

# ddprof 0.25's options, with a value for each, and the end of its variable's name.
HONOURED = [
    ("-S", "service", "shop", "DD_SERVICE"),
    ("-E", "environment", "prod", "DD_ENV"),
    ("-V", "service_version", "1.2", "DD_VERSION"),
    ("-U", "url", "http://127.0.0.1:9", "DD_TRACE_AGENT_URL"),
    ("-H", "host", "127.0.0.1", "DD_AGENT_HOST"),
    ("-P", "port", "9", "DD_TRACE_AGENT_PORT"),
    ("-T", "tags", "a:b,c:d", "DD_TAGS"),
    ("-u", "upload_period", "30", "~UPLOAD_PERIOD"),
    ("-e", "event", "sCPU;sALLOC", "~NATIVE_EVENTS"),
    (None, "preset", "cpu_only", "~NATIVE_PRESET"),
    ("-I", "inlined_functions", "true", "~INLINED_FUNCTIONS"),
    (None, "enable", "true", "~ENABLED"),
    ("-l", "log_level", "error", "~NATIVE_LOG_LEVEL"),
    ("-o", "log_mode", "stdout", "~NATIVE_LOG_MODE"),
    (None, "switch_user", "nobody", "~SWITCH_USER"),
    (None, "nice", "5", "~NICE"),
    (None, "cpu_affinity", "0x1", "~CPU_AFFINITY"),
    (None, "do_export", "false", "~DO_EXPORT"),
    (None, "debug_pprof_prefix", "out-", "~PPROF_PREFIX"),
    (None, "runtime_id", "abc", "~RUNTIME_ID"),
    (None, "agentless", "false", "~AGENTLESS"),
]
NOT_HONOURED = [
    ("-I", "inlined_functions", "false", "~INLINED_FUNCTIONS"),
    ("-t", "timeline", None, "~TIMELINE_ENABLE"),
    (None, "show_samples", None, "~SHOW_SAMPLES"),
    ("-b", "internal_stats", "statsd.sock", "~INTERNAL_STATS"),
    (None, "stack_sample_size", "16000", "~SAMPLE_STACK_USER"),
    (None, "worker_period", "10", "~WORKER_PERIOD"),
    (None, "maximum_pids", "-1", "~MAXIMUM_PIDS"),
    (None, "remote_symbolization", None, "~REMOTE_SYMBOLIZATION"),
    (None, "disable_symbolization", None, "~DISABLE_SYMBOLIZATION"),
]


class Shown:
    """What --dry-run prints."""

    def __init__(self, agent, *arguments, **options):
        result = agent.run("--dry-run", *arguments, **options)
        self.text, self.log = result.out, result.err
        settings, self.outcome = result.out.split("In effect:\n")
        self.settings = dict(re.findall(r"^  ([\w-]+): (.*)$", settings, re.MULTILINE))
        self.effect = dict(re.findall(r"^  ([\w -]+): (.*)$", self.outcome, re.MULTILINE))

    def profiles(self):
        return {name: rate for name, rate in self.effect.items() if re.search("Hz|a sample", rate)}


def ways_to_give(letter, name, value, variable):
    """The arguments, the environment, and where the value then came from."""
    variable = variable.replace("~", "DD_PROFILING_")
    for flag in {letter, f"--{name}", f"--{name.replace('_', '-')}"} - {None}:
        yield [flag, value] if value else [flag], {}, "flag"
    yield [], {variable: value or "true"}, variable


@pytest.mark.parametrize("option", HONOURED, ids=lambda option: option[1])
def test_ddprofs_option_is_taken(agent, option):
    for arguments, env, origin in ways_to_give(*option):
        shown = Shown(agent, *arguments, env=env)
        assert shown.settings[option[1].replace("_", "-")] == f"{option[2]} ({origin})"
        assert shown.log == ""


@pytest.mark.parametrize("option", NOT_HONOURED, ids=lambda option: option[1])
def test_an_option_that_is_not_honoured_says_so(agent, option):
    for arguments, env, origin in ways_to_give(*option):
        name = origin if env else "--" + option[1].replace("_", "-")
        assert re.fullmatch(f"dprof: warning: {name} is not honoured: .+\n",
                            Shown(agent, *arguments, env=env).log)


def test_asking_for_what_is_so_anyway_is_silent(agent):
    env = {"DD_PROFILING_TIMELINE_ENABLE": "0", "DD_PROFILING_SHOW_SAMPLES": "off", "DD_ENV": ""}
    assert Shown(agent, "--no-timeline", env=env).log == ""


def test_each_variable_is_in_the_help_and_the_manual(agent):
    listed = set(re.findall(r"\[\$(\w+)\]", agent.run("--help").out))
    assert {row[3].replace("~", "DD_PROFILING_") for row in HONOURED + NOT_HONOURED} <= listed
    manual = "".join(page.read_text() for page in (ROOT / "man").glob("*.1"))
    assert [name for name in listed if name not in manual] == []


def test_defaults(agent):
    shown = Shown(agent)
    assert shown.profiles() == {"cpu": "99 Hz", "allocations": "a sample every 512 KiB"}
    assert shown.effect["window"] == "59.0 s"
    assert "localhost:8126" in shown.outcome and "myservice" in shown.outcome
    assert list(agent.folder.iterdir()) == []


@pytest.mark.parametrize("arguments", [FOLDER, ("--listen", 6060), ("--do_export", "false")])
def test_the_default_destination_gives_way(agent, arguments):
    assert "destination" not in Shown(agent, *arguments).effect


def test_a_url_beats_a_host_but_not_a_flag(agent):
    url = {"DD_TRACE_AGENT_URL": "http://by-url.invalid:1"}
    assert "by-url" in Shown(agent, env=url | {"DD_AGENT_HOST": "by-host.invalid"}).outcome
    assert "by-host" in Shown(agent, "-H", "by-host.invalid", env=url).outcome


CPU, EVERY_512K = {"cpu": "99 Hz"}, "a sample every 512 KiB"
ALLOCATIONS, LIVE = {"allocations": EVERY_512K}, {"live heap": EVERY_512K}


@pytest.mark.parametrize("arguments, profiles", [
    (["--preset", "default"], CPU | ALLOCATIONS),
    (["--preset", "cpu_only"], CPU),
    (["--preset", "alloc_only"], ALLOCATIONS),
    (["--preset", "alloc_live_heap"], ALLOCATIONS | LIVE),
    (["--preset", "cpu-live-heap"], CPU | ALLOCATIONS | LIVE),
    (["--preset", "alloc_only", "--preset", "cpu_only"], CPU),
    (["-p", 1], CPU),
    (["-g", "--preset", "default"], CPU),
    (["-g", "--preset", "cpu_live_heap"], CPU),
    (["-p", 1, "--heap"], CPU | ALLOCATIONS),
    (["-e", "sCPU"], CPU),
    (["-e", "e=sCPU,f=49;"], {"cpu": "49 Hz"}),
    (["-e", "sCPU period=5000000"], {"cpu": "200 Hz"}),
    (["-e", "sCPU f=49", "--frequency", 7], {"cpu": "7 Hz"}),
    (["-e", "sCPU f=49", "--preset", "default"], {"cpu": "49 Hz"} | ALLOCATIONS),
    (["-e", "sCPU,f=49,sALLOC,mode=l"], {"cpu": "49 Hz"} | LIVE),
    (["-e", "sALLOC mode=l"], LIVE),
    (["-e", "sALLOC m=a", "-e", "sCPU"], CPU | ALLOCATIONS | LIVE),
    (["-e", "sALLOC p=-1024"], {"allocations": "a sample every 1.00 KiB"}),
    (["-e", "sALLOC p=1024", "--heap=2K"], {"allocations": "a sample every 2.00 KiB"}),
    (["-e", "sPF;sMig"], {"page-faults": "a sample every 1", "cpu-migrations": "99 Hz"}),
    (["-e", "sPFMAJ f=5;minor-faults/period=3/"],
     {"major-faults": "5 Hz", "minor-faults": "a sample every 3"}),
    (["--live_heap"], CPU | ALLOCATIONS | LIVE),
])
def test_what_is_recorded(agent, arguments, profiles):
    assert Shown(agent, *arguments).profiles() == profiles


@pytest.mark.parametrize("arguments, warning", [
    (["-e", "sALLOC p=-1024"], "always random"),
    (["-e", "sCPU st=8000"], "'st' is not honoured"),
    (["-e", "sCPU;sPF"], "page-faults is not uploaded"),
    (["-g", "--heap"], "allocations are not recorded"),
])
def test_a_part_of_an_event_that_is_not_honoured_says_so(agent, arguments, warning):
    assert warning in Shown(agent, *arguments).log


@pytest.mark.parametrize("arguments, message", [
    (["-Z", 99], "unknown option -Z"),
    (["--upload_per", 5], "did you mean --upload-period?"),
    (["-u", "1ms"], "too short"),
    (["--preset", "all"], "use default, cpu_only"),
    (["-e", "sCPU sALLOC"], "put a semicolon"),
    (["-e", "sCPU f=9 p=100000"], "give one"),
    (["-e", "sCPU mode=l"], "only sALLOC"),
    (["-e", "sALLOC mode=x"], "not a mode"),
    (["-e", "sALLOC f=9"], "sampled by bytes"),
    (["-e", "sPF r=3"], "'r' is not honoured"),
    (["-e", "sPF;page-faults"], "twice"),
    (["-e", ""], "no event is named"),
    (["-e", "sDUM"], "nothing is chosen"),
    (["-l", "loud"], "use debug, informational"),
    (["-o", "stdot"], "a path with a slash"),
    (["--nice", 20], "from -20 to 19"),
    (["--cpu_affinity", "0x0"], "not a mask"),
    (["--cpu_affinity", "0-3"], "not a mask"),
    (["--enable", "maybe"], "neither true nor false"),
    (["--config", "absent.toml"], "absent.toml"),
    (["-p", 2147483647], "exclude one another"),
])
def test_a_bad_flag_is_refused(agent, arguments, message):
    assert message in agent.error(*FOLDER, *arguments, "--", "echo", "ran")


def test_something_must_be_profiled(agent):
    assert "an argument is missing" in agent.error(*FOLDER)


@pytest.mark.parametrize("value", ["=\x1b[31m\n%s @", "-99999999999999999999", "x" * 10000],
                         ids=["codes", "number", "long"])
def test_no_bad_variable_keeps_the_service_from_starting(agent, value):
    names = set(re.findall(r"\[\$(\w+)\]", agent.run("--help").out))
    for name in names - {"DD_PROFILING_SWITCH_USER"}:
        result = agent.run("--dry-run", "--", "sh", "-c", "exit 7", env={name: value}, status=7)
        assert "\x1b" not in result.out + result.err
        assert all(line.startswith("dprof: ") for line in result.err.splitlines())


def test_a_bad_variable_leaves_the_default(agent):
    env = {"DD_PROFILING_UPLOAD_PERIOD": "0", "DD_PROFILING_NATIVE_EVENTS": "sPF;sALLOC m=l;sBAD",
           "DD_TRACE_AGENT_PORT": "70000", "DD_PROFILING_ENABLED": "auto"}
    shown = Shown(agent, env=env)
    assert set(re.findall(r"warning: (\w+) is ignored: ", shown.log)) == set(env)
    assert (shown.profiles(), shown.effect["window"]) == (CPU | ALLOCATIONS, "59.0 s")
    assert "localhost:8126" in shown.outcome


def test_variables_that_do_not_go_together_leave_the_service_running(agent):
    result = agent.run(*FOLDER, "--", "echo", "ran", env={"DD_PROFILING_NATIVE_EVENTS": "sDUM"})
    assert result.out == "ran\n" and "echo runs without being profiled" in result.err


def test_disabled_it_becomes_the_command(agent):
    process = agent.start(*FOLDER, "--", "sh", "-c", "echo $$; ls /proc/$$/fd; exit 3",
                          env=OFF | {"DD_PROFILING_NATIVE_LOG_MODE": "stdout"})
    result = agent.finish(process, status=3)
    assert (result.out.split(), result.err) == ([str(process.pid), "0", "1", "2"], "")
    assert list(agent.folder.iterdir()) == []
    assert "cannot run absent" in agent.error(*FOLDER, "--", "absent", env=OFF, status=127)


def test_a_dry_run_records_nothing(agent):
    result = agent.run("--dry-run", *FOLDER, "--", "echo", "ran")
    assert result.out.endswith("\nran\n") and "nothing is profiled" in result.err
    assert list(agent.folder.iterdir()) == []


def test_show_config_goes_on_profiling(agent):
    result = agent.run("--show_config", *FOLDER, "--", "echo", "ran")
    assert result.out == "ran\n" and "In effect:" in result.err
    assert list((agent.folder / "traces").iterdir())


def write_file(agent, text, name="ddprof.toml"):
    path = agent.folder / name
    path.write_text(text)
    return agent.dprof.give(path)


def test_a_flag_beats_the_file_and_that_a_variable(agent):
    write_file(agent, 'service = "file"\nenvironment = "file" # here\nwall = true\n'
                      'no_inherit = false\nevent = ["sCPU f=9", \'sALLOC\']\nupload_period = 30\n')
    env = dict.fromkeys(["DD_SERVICE", "DD_ENV", "DD_VERSION"], "v")
    shown = Shown(agent, "-S", "flag", env=env)
    assert [shown.settings[name] for name in ("service", "environment", "service-version")] == [
        "flag (flag)", "file (file)", "v (DD_VERSION)"]
    assert shown.profiles() == {"cpu": "9 Hz"} | ALLOCATIONS
    assert (shown.effect["wall"], shown.effect["window"], shown.log) == ("on", "30.0 s", "")


@pytest.mark.parametrize("text, message, is_read", [
    ("colour = 1", "colour in .*no such setting", True),
    ("nice = 99", "nice in .*from -20 to 19", True),
    ("[table]", "line 2: tables are not read", False),
    (f"api_key = {KEY}", "line 2: .*put it in quotes", False),
])
def test_a_bad_file_is_fatal_only_if_a_flag_names_it(agent, text, message, is_read):
    write_file(agent, f'service = "shop"\n{text}\n', "my.toml")
    assert re.search(message, agent.error("--dry-run", "--config", "my.toml"))
    shown = Shown(agent, env={"DD_PROFILING_NATIVE_CONFIG": "my.toml"})
    assert re.search(message, shown.log.replace(" is ignored", "")) and KEY not in shown.log
    assert ("service" in shown.settings) == is_read


def test_a_file_that_others_can_write_must_be_named(agent):
    write_file(agent, 'service = "shop"').chmod(0o666)
    shown = Shown(agent)
    assert "another user can write" in shown.log and "service" not in shown.settings
    assert Shown(agent, "--config", "ddprof.toml").settings["service"] == "shop (file)"


@pytest.mark.parametrize("arguments, env", [
    (["--agentless", "true", "--api_key", KEY], {}),
    (["--agentless", "true", "-T", f"key:{KEY}"], {"DD_API_KEY": KEY}),
    ([f"--apikey={KEY}"], {}),
    (["--api_key", KEY + "\n"], {}),
    (["--pyroscope", f"http://me:{KEY}@127.0.0.1:9"], {}),
    (["--pyroscope", f"ftp://me:{KEY}/@@127.0.0.1:9"], {}),
    ([], {"DD_TRACE_AGENT_URL": f"http://{KEY}@127.0.0.1:9"}),
    (["--listen", 6060], {"DPROF_LISTEN_TOKEN": KEY}),
    (["--api_key", "another"], {"DD_API_KEY": KEY}),
])
def test_a_secret_is_never_shown_or_passed_on(agent, arguments, env):
    result = agent.run("--dry-run", "-l", "debug", *arguments, "--", "env", env=env,
                       status=None)
    assert KEY not in result.out + result.err


BAD_NICE = OFF | {"DD_PROFILING_NICE": "very"}
WARNING = "warning: DD_PROFILING_NICE is ignored: 'very' is not a whole number from -20 to 19"


def logged(agent, *arguments, **options):
    return agent.run(*FOLDER, *arguments, "--", "true", env=BAD_NICE, **options)


@pytest.mark.parametrize("level, kinds", [
    ("debug", ["warning", "notice"]), ("INFO", ["warning", "notice"]),
    ("notice", ["warning", "notice"]), ("warn", ["warning"]), ("error", [])])
def test_log_levels(agent, level, kinds):
    assert re.findall(r"dprof: (\w+): ", logged(agent, "-l", level).err) == kinds


def test_log_modes(agent):
    line = f"dprof: {WARNING}\n"
    for mode, streams in [("stderr", ("", line)), ("stdout", (line, "")), ("disabled", ("", "")),
                          ("./log", ("", "")), ("./log", ("", ""))]:
        result = logged(agent, "-o", mode)
        assert (result.out, result.err) == streams
    assert re.fullmatch(rf"(\d+-\d\d-\d\dT\d\d:\d\d:\d\dZ {line}){{2}}",
                        (agent.folder / "log").read_text())
    assert re.fullmatch(f"dprof: error: cannot log to no/log: .*\n{line}",
                        logged(agent, "-o", "no/log").err)


def test_syslog(agent):
    """With a /dev of the test's own."""
    (agent.folder / "dev").mkdir()
    private = [require("unshare"), "-rm", "sh", "-c", 'mount --bind dev /dev && exec "$@"', "sh"]
    if agent.dprof.run_program(*private, "true", status=None).status:
        pytest.skip("ordinary users may not make a mount namespace here")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as daemon:
        daemon.bind(str(agent.folder / "dev/log"))
        agent.dprof.give(agent.folder / "dev/log")
        logged(agent, "-o", "syslog", before=private)
        assert re.fullmatch(r"<12>dprof\[\d+\]: DD_PROFILING_NICE .*19", daemon.recv(999).decode())


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_full_or_closed_log_does_not_hold_up_the_service(agent, is_closed):
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with open(reader, "rb") as unread, open(writer, "wb", buffering=0) as log:
        while log.write(bytes(4096)):
            continue
        os.set_blocking(writer, True)
        if is_closed:
            unread.close()
        logged(agent, stderr=log)


def test_switching_user(agent):
    if not IS_ROOT:
        pytest.skip("only root can switch users")
    groups = subprocess.check_output(["id", "-G", str(NOBODY)], text=True)
    for user in ("nobody", NOBODY):
        result = agent.run(*FOLDER, "--switch_user", user, "--", "sh", "-c", "id -ru; id -u; id -G",
                           env=OFF, privileged=True)
        assert result.out == f"{NOBODY}\n{NOBODY}\n{groups}"


@pytest.mark.parametrize("env", [OFF, {}], ids=["off", "on"])
@pytest.mark.parametrize("user, message", [("root", "as root"), ("no-such", "there is no user")])
def test_the_service_never_runs_as_the_wrong_user(agent, env, user, message):
    result = agent.run(*FOLDER, "--", "echo", "ran", env=env | {"DD_PROFILING_SWITCH_USER": user},
                       status=125)
    assert result.out == "" and message in result.err


@pytest.mark.parametrize("arguments, env", [
    (["--", "true", "--dry-run"], {}),
    (["-U", "http://localhost:8126"], {}),
    (["-U", "localhost"], {}),
    ([*FOLDER, "-H", "127.0.0.1"], {}),
    ([*FOLDER, "--agentless", "true"], {}),
    (FOLDER, {"DPROF_PYROSCOPE_URL": "http://pyroscope.invalid:1"}),
    (["-H", "host.invalid"], {"DD_TRACE_AGENT_URL": "http://127.0.0.1:9"}),
])
def test_the_fixture_needs_a_destination_of_the_tests_own(arguments, env):
    with pytest.raises(AssertionError):
        check_destination(arguments, env)


def test_nice_and_affinity_are_the_workers_alone(agent):
    cpus = os.sched_getaffinity(0)
    process = agent.start(*FOLDER, "--nice", 19, "--cpu_affinity", hex(1 << max(cpus)),
                          "--", "sh", "-c", "echo $$; exec cat", stdin=subprocess.PIPE)
    service = int(process.stdout.readline())
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    seen = {int(pid): (os.getpriority(os.PRIO_PROCESS, int(pid)), os.sched_getaffinity(int(pid)))
            for pid in children}
    assert seen.pop(service) == (os.getpriority(os.PRIO_PROCESS, 0), cpus)
    assert list(seen.values()) == [(19, {max(cpus)})]
    agent.finish(process, input=b"")


def test_a_running_agent_hides_its_key_and_can_show_its_settings(agent):
    env = {"DD_API_KEY": KEY, "DD_PROFILING_SHOW_CONFIG": "true", "DD_ENV": "prod"}
    result = agent.run(*FOLDER, "--api_key", KEY, "--", "sh", "-c",
                       "env; cat /proc/$PPID/cmdline /proc/$PPID/environ", env=env)
    assert "DD_ENV=prod" in result.out and "--api_key\0****" in result.out
    assert "api-key: ******** (flag)" in result.err and KEY not in result.out + result.err
    assert list((agent.folder / "traces").iterdir())


def test_another_users_service_is_profiled(agent):
    if not IS_ROOT:
        pytest.skip("only root can switch users")
    script = "import os; print(os.getuid()); [bytes(1 << 20) for _ in range(99)]; sum(range(10**7))"
    result = agent.run(*FOLDER, "--switch_user", "nobody", "--", "/usr/bin/python3", "-c", script,
                       privileged=True)
    assert (result.out, result.err) == (f"{NOBODY}\n", "")
    for metric in ("cpu", "alloc-bytes"):
        stacks = agent.dprof.run("export", "--format", "folded", "-i", "traces", "--metric", metric,
                                 privileged=True).out
        assert "Py" in stacks
