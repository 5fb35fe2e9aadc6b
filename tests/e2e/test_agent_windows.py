"""The agent's windows: whole, without gaps, and going on after a worker has died."""
import errno
import os
import re
import signal
import subprocess

import pytest

from agent_service import BLOCK, FOLDER, Service, helper_of, started, until, windows
from backends import Datadog


def total(dprof, trace, function, metric="cpu"):
    report = dprof.report("-i", trace, "--metric", metric, "--limit", 0)
    return sum(row["total"] for row in report["rows"] if row["name"] == function)


def totals(dprof, function, metric="cpu"):
    return [total(dprof, trace, function, metric) for trace in windows(dprof)]


def test_each_event_is_in_exactly_one_window(agent, dprof, programs):
    service = Service(agent, programs, "-u", "100ms", "--event", "page-faults/period=1/")
    service.ask("fault")
    service.end()
    faults = totals(dprof, "fault", "page-faults")
    lost = sum(dprof.info("-i", trace)["lost"] for trace in windows(dprof))
    assert sum(map(bool, faults)) > 2
    assert 2000 - lost <= sum(faults) <= 2005  # its code and its stack may fault too


def test_windows_join_and_each_is_whole(agent, dprof, programs):
    service = Service(agent, programs, "-u", "100ms")
    service.ask("spin")
    assert service.end().err == ""
    facts = [dprof.info("-i", trace) for trace in windows(dprof)]
    assert len(facts) > 2
    assert all(each["complete"] and not each["dropped_ns"] for each in facts)
    starts = list(map(started, windows(dprof)))
    for start, each, following in zip(starts, facts, starts[1:]):
        assert following == pytest.approx(start + each["duration_ns"] / 1e9, abs=0.02)
    assert sum(totals(dprof, "spin")) == pytest.approx(300e6, rel=0.25)


def notes(dprof, trace):
    return " ".join(dprof.report("-i", trace)["notes"])


def test_time_of_brief_threads_is_reported_missing(agent, dprof, programs):
    script = 'while :; do "$0" brief; done & read line; kill $!'
    with Datadog() as datadog:
        process = agent.start("--trace-dir", FOLDER, "-U", datadog.url, "--spool", "spool", "-u", 1,
                              "--frequency", 499, "--exit-timeout", 100, "--", "sh", "-c", script,
                              programs.build("blind_spots.c"), stdin=subprocess.PIPE)
        until(lambda: sum("has no samples" in notes(dprof, each) for each in windows(dprof)) >= 2)
        log = agent.finish(process).err
        comments = [line for upload in datadog.wait_for(2) for line in upload.profile.comments]
    assert log.count("has no samples") == 1
    assert "has no samples" in " ".join(comments)
    assert "has no samples" in notes(dprof, FOLDER)


def test_time_of_a_child_is_not_missed_in_the_window_of_its_end(agent, dprof, programs):
    service = Service(agent, programs, "-u", "100ms", "--frequency", 999,
                      wrapper=["sh", "-c", '"$0"; echo done; read line; exit 0'])
    service.ask("spin")
    service.let_windows_pass(1)
    earlier = windows(dprof)
    service.ask("quit")
    service.let_windows_pass(1)
    service.end()
    for trace in windows(dprof)[len(earlier):]:
        assert "has no samples" not in notes(dprof, trace)


def test_live_heap_is_carried_over_and_allocated_once(agent, dprof, programs):
    service = Service(agent, programs, "-u", "100ms", "--live-heap")
    service.ask("keep")
    service.let_windows_pass(2)
    service.ask("free")
    service.end()
    assert sum(totals(dprof, "keep_block", "alloc-bytes")) == BLOCK
    live = totals(dprof, "keep_block", "live-bytes")
    assert set(live) == {0, BLOCK} and live.count(BLOCK) >= 2 and live[-1] == 0


@pytest.mark.parametrize("script, live", [('"$0"; exit', 0), ('exec "$0"', BLOCK)])
def test_only_the_service_leaves_leaks(agent, dprof, programs, script, live):
    service = Service(agent, programs, wrapper=["sh", "-c", script])
    service.ask("keep")
    service.end()
    assert totals(dprof, "keep_block", "alloc-bytes") == [BLOCK]
    assert totals(dprof, "keep_block", "live-bytes") == [live]
    leaks = dprof.run("report", "-i", FOLDER, "--leaks").out
    assert ("never freed" if live else "no sampled block was left live") in leaks


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_profiling_resumes_in_the_whole_family_after_a_crash(agent, dprof, programs, sampler):
    service = Service(agent, programs, "-l", "notice", "--sampler", sampler,
                      wrapper=["sh", "-c", '"$0"; exit'])
    service.ask("pass")
    os.kill(helper_of(service.process.pid, "worker"), signal.SIGKILL)
    service.await_log("ended by signal 9")
    service.await_log("profiling has resumed")
    service.ask("keep")
    service.ask("spin")
    service.end()
    last = windows(dprof)[-1]
    assert total(dprof, last, "keep_block", "alloc-bytes") == BLOCK
    assert total(dprof, last, "spin") > 150e6


def test_program_started_after_a_crash_finds_the_new_worker(agent, dprof, programs):
    service = Service(agent, programs, "-l", "notice",
                      wrapper=["sh", "-c", 'echo $$; read line; echo done; exec "$0" > /dev/null'])
    os.kill(helper_of(service.process.pid, "worker"), signal.SIGABRT)
    service.await_log("profiling has resumed")
    service.ask("go")
    service.end(b"keep\n")
    assert total(dprof, windows(dprof)[-1], "keep_block", "alloc-bytes") == BLOCK


def test_window_of_a_crashed_worker_is_saved(agent, dprof, programs):
    service = Service(agent, programs)
    worker = helper_of(service.process.pid, "worker")
    service.ask("spin")
    descriptors = f"/proc/{worker}/fd"
    window, = [path for path in (f"{descriptors}/{name}" for name in os.listdir(descriptors))
               if os.path.exists(path) and "memfd:window" in os.readlink(path)]
    for _ in range(2):  # the first write may have been under way
        size = os.stat(window).st_size
        until(lambda: os.stat(window).st_size > size)
    os.kill(worker, signal.SIGKILL)
    until(lambda: windows(dprof))
    service.end()
    assert dprof.info("-i", windows(dprof)[0])["complete"]
    assert total(dprof, windows(dprof)[0], "spin") > 150e6


def test_worker_beyond_its_memory_limit_is_replaced(agent, dprof, programs):
    service = Service(agent, programs, "-l", "notice", "--memory-limit", "64K")
    service.await_log("has outgrown 64.0 KiB")
    service.await_log("profiling has resumed")
    service.ask("spin")
    service.end()
    assert sum(totals(dprof, "spin")) > 0


def test_ptrace_stands_in_for_perf_events(agent, dprof, programs):
    service = Service(agent, programs, before=[programs.build("forbid_perf.c"), errno.EPERM])
    service.ask("keep")
    service.ask("spin")
    assert "sampling with ptrace" in service.end().err
    assert sum(totals(dprof, "spin")) > 150e6
    assert totals(dprof, "keep_block", "alloc-bytes") == [BLOCK]


def test_running_process_is_profiled_and_left_running(agent, dprof, programs):
    target = dprof.start_program("sh", "-c", "while :; do :; done")
    until(lambda: open(f"/proc/{target.pid}/comm").read() == "sh\n")
    process = agent.start("--trace-dir", FOLDER, "-u", "200ms", "-p", target.pid)
    until(lambda: len(windows(dprof)) >= 2)
    process.terminate()
    agent.finish(process)
    assert target.poll() is None
    assert sum(dprof.info("-i", trace)["samples"] for trace in windows(dprof)) > 0


def test_agent_ends_with_the_running_process(agent, dprof):
    target = dprof.start_program("sleep", 1000)
    until(lambda: open(f"/proc/{target.pid}/comm").read() == "sleep\n")
    process = agent.start("--trace-dir", FOLDER, "-l", "notice", "-p", target.pid)
    assert b"profiling has started" in process.stderr.readline()
    target.kill()
    agent.finish(process)
    assert len(windows(dprof)) == 1
    target.wait()
    assert "there is no process" in agent.run("--trace-dir", FOLDER, "-p", target.pid,
                                              status=125).err


def test_names_stay_right_while_libraries_come_and_go(agent, dprof, programs):
    libraries = [programs.build("agent/plugin.c", "-shared", "-fPIC", f"-DNAME=in_{name}",
                                f"-DFRAME={frame}", name=f"{name}.so")
                 for name, frame in [("red", 8), ("green", 200), ("blue", 4000)]]
    rounds = 450
    agent.run("--trace-dir", FOLDER, "-u", "400ms", "--live-heap", "--wall", "--exit-timeout", 100,
              "--", programs.build("agent/turnover.c"), rounds, 5000, *libraries)
    allocated = {}
    for trace in windows(dprof):
        report = dprof.report("-i", trace, "--metric", "alloc-bytes", "--limit", 0)
        for row in report["rows"]:
            if (match := re.fullmatch(r"(\d+)-(\w+)\.so", str(row["module"]))) and row["self"]:
                assert row["name"] == f"in_{match[2]}"
                allocated[int(match[1])] = allocated.get(int(match[1]), 0) + row["self"]
    assert allocated == {round: 16 << 20 for round in range(rounds)}
    assert total(dprof, windows(dprof)[-2], "in_red", "live-bytes") >= 16 << 20


def test_an_event_that_cannot_be_opened_costs_no_other_profile(agent, dprof, programs):
    if dprof.run("record", "-e", "cycles", "true", status=None).status == 0:
        pytest.skip("this machine has hardware counters")
    service = Service(agent, programs, "-e", "sCPU;hCPU")
    service.ask("spin")
    assert "going on without the further events" in service.end().err
    assert sum(totals(dprof, "spin")) > 150e6


def test_a_daemon_is_pointed_out(agent):
    result = agent.run("--trace-dir", FOLDER, "--", "sh", "-c", "sleep 2 >&- 2>&- & sleep 0.2")
    assert "left processes running" in result.err
