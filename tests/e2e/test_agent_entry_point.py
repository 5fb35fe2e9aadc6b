"""The agent in front of a service: signals, the terminal, the status, orphans, and failures."""
import errno
import os
import pty
import select
import signal
import subprocess

import pytest

from agent_service import FOLDER, Service, children_of, helper_of, name_and_state, until, windows
from harness import IS_ROOT, TIMEOUT_S, require

TO_FOLDER = ["--trace-dir", FOLDER]


def test_status_is_passed_on_and_the_last_window_is_kept(agent, dprof):
    result = agent.run(*TO_FOLDER, "--", "sh", "-c", "echo out; echo err >&2; exit 42", status=42)
    assert (result.out, result.err) == ("out\n", "err\n")
    assert len(windows(dprof)) == 1


def test_agent_ends_by_the_signal_that_ended_the_service(agent, dprof, programs):
    service = Service(agent, programs)
    service.process.terminate()
    service.process.wait(TIMEOUT_S)
    service.end(status=-signal.SIGTERM)
    assert len(windows(dprof)) == 1


@pytest.mark.parametrize("command, status", [("./missing", 127), ("/etc/passwd", 126)])
def test_command_that_cannot_be_run_leaves_no_window(agent, dprof, command, status):
    for _ in range(10):  # the window may come before the news of the command's end, or after
        assert f"cannot run {command}" in agent.error(*TO_FOLDER, "--", command, status=status)
    assert windows(dprof) == []


def test_each_signal_is_passed_on_once(agent, programs):
    service = Service(agent, programs)
    for number in [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2,
                   signal.SIGALRM, signal.SIGWINCH, signal.SIGRTMIN + 3]:
        service.process.send_signal(number)
        assert service.line() == f"s{number:02}"
    assert service.end().out == ""


def test_signal_to_the_helpers_does_not_end_the_recording(agent, dprof, programs):
    service = Service(agent, programs)
    os.kill(helper_of(service.process.pid, "worker"), signal.SIGTERM)
    service.ask("spin")
    assert service.end().err == ""
    assert len(windows(dprof)) == 1


def test_service_inherits_what_it_would_without_the_agent(agent, dprof, programs):
    def disturb():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(0)

    program = programs.build("inheritance.c")
    with open(os.devnull) as extra:
        options = {"preexec_fn": disturb, "pass_fds": [extra.fileno()]}
        dprof.run_program(program, "plain", **options)
        agent.run(*TO_FOLDER, "--preset", "cpu_only", "--", program, "profiled", **options,
                  env={"DPROF_LISTEN_TOKEN": "secret", "DD_API_KEY": "0123456789abcdef" * 2})
    assert (dprof.folder / "profiled").read_text() == (dprof.folder / "plain").read_text()


def test_socket_activation_names_the_service(agent):
    script = 'test "$LISTEN_PID $WATCHDOG_PID" = "$$ 1"'
    agent.run(*TO_FOLDER, "--", "sh", "-c", script,
              before=["sh", "-c", 'LISTEN_PID=$$ WATCHDOG_PID=1 exec "$@"', "sh"])


def test_reader_sees_the_end_when_the_service_closes_its_output(agent):
    process = agent.start(*TO_FOLDER, "--", "sh", "-c", "exec >&-; read line; exit 0",
                          stdin=subprocess.PIPE)
    assert select.select([process.stdout], [], [], TIMEOUT_S)[0] and process.stdout.read() == b""
    agent.finish(process)


def test_service_runs_when_nothing_can_be_profiled(agent, dprof, programs):
    result = agent.run(*TO_FOLDER, "--sampler", "perf", "--", "sh", "-c", "sleep 0.5; exit 3",
                       before=[programs.build("forbid_perf.c"), errno.EPERM], status=3)
    assert result.err.count("cannot profile") == 1


def test_end_does_not_wait_for_a_worker_that_hangs(agent, programs):
    service = Service(agent, programs, "--exit-timeout", "200ms")
    worker = helper_of(service.process.pid, "worker")
    os.kill(worker, signal.SIGSTOP)
    assert "the last window is dropped" in service.end().err
    until(lambda: name_and_state(worker)[1] in ("", "Z"))


def test_start_does_not_wait_for_a_worker_that_hangs(agent, programs):
    result = agent.run(*TO_FOLDER, "--exit-timeout", "200ms", "--", "sh", "-c", "exit 3",
                       before=[programs.build("agent/stall_perf.c")], status=3)
    assert "does not answer" in result.err


def test_service_allocates_on_while_the_worker_hangs(agent, dprof, programs):
    service = Service(agent, programs)
    worker = helper_of(service.process.pid, "worker")
    service.ask("pass")
    os.kill(worker, signal.SIGSTOP)
    service.ask("flood")
    assert name_and_state(worker)[1] == "T"
    os.kill(worker, signal.SIGCONT)
    service.ask("pass")
    service.end()
    notes = dprof.report("-i", FOLDER, "--metric", "alloc-bytes")["notes"]
    assert "lost" in " ".join(notes)


def test_tracer_that_hangs_is_replaced_and_the_signal_arrives_once(agent, programs):
    service = Service(agent, programs, "--sampler", "ptrace", "-u", "1h", "-l", "notice")
    worker = helper_of(service.process.pid, "worker")
    until(lambda: name_and_state(service.pid)[1] == name_and_state(worker)[1] == "S")
    os.kill(worker, signal.SIGSTOP)
    until(lambda: name_and_state(worker)[1] == "T")
    service.process.send_signal(signal.SIGUSR1)
    assert select.select([service.process.stdout], [], [], TIMEOUT_S)[0]
    assert service.line() == "s10"
    service.await_log("does not answer")
    service.await_log("profiling has resumed")
    assert service.end().out == ""


def test_service_outlives_the_agent(agent, programs):
    service = Service(agent, programs)
    worker = helper_of(service.process.pid, "worker")
    service.process.kill()
    until(lambda: name_and_state(worker)[1] in ("", "Z"))
    service.ask("keep")
    service.end(status=-signal.SIGKILL)


def test_as_the_first_process_it_reaps_orphans_and_takes_signals(agent, dprof, programs):
    unshare = [require("unshare"), *([] if IS_ROOT else ["--map-current-user"]), "--pid", "--fork",
               "--mount-proc"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("no pid namespace can be made here")
    script = 'for i in 1 2 3; do (sleep 0.1 &); done; exec "$0"'
    service = Service(agent, programs, wrapper=["sh", "-c", script], before=unshare,
                      privileged=True)
    first, = children_of(service.process.pid)
    until(lambda: {name_and_state(pid)[0] for pid in children_of(first)}
          == {"service", "dprof-worker"})
    service.ask("spin")
    os.kill(first, signal.SIGTERM)
    service.process.wait(TIMEOUT_S)
    service.end(status=128 + signal.SIGTERM)
    window, = windows(dprof)
    assert "spin" in dprof.run("report", "-i", window, privileged=True).out


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_terminal_interrupts_once_and_suspends_the_job(agent, dprof, programs, sampler):
    master, slave = pty.openpty()
    seen = b""

    def type_and_await(keys, text):
        nonlocal seen
        os.write(master, keys)
        while text not in seen:
            assert select.select([master], [], [], TIMEOUT_S)[0], seen
            seen += os.read(master, 4096)
        earlier, _, seen = seen.partition(text)
        return earlier

    script = '"$@"; echo stopped $?; read line; fg; echo status $?'
    shell = agent.start(*TO_FOLDER, "--sampler", sampler, "--", programs.build("agent/service.c"),
                        before=["setsid", "--ctty", "bash", "-m", "-c", script, "bash"],
                        stdin=slave, stdout=slave, stderr=slave, start_new_session=False)
    os.close(slave)
    type_and_await(b"hello\n", b"done")
    type_and_await(b"\x03", b"s02")
    assert b"s02" not in type_and_await(b"\x1a", b"stopped 148")
    type_and_await(b"\nspin\n", b"done")
    type_and_await(b"\x04", b"status 0")
    agent.finish(shell)
    os.close(master)
    assert len(windows(dprof)) == 1
