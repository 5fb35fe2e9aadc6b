"""Describes the machine and the tools, without which figures cannot be compared."""
import os
import platform
import re
from pathlib import Path

import process
import workloads


def hardware():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
            f"{memory / 2**30:.1f} GiB; load average {os.getloadavg()[0]:.2f} at the start")


def system():
    paranoid = Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
    return (f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}, "
            f"perf_event_paranoid {paranoid}")


def versions(bench):
    programs = [bench.dprof, "perf", "g++", bench.once(workloads.link_redis_server)]
    lines = (process.output([program, "--version"]).splitlines()[0] for program in programs)
    return "; ".join(line.split(" sha=")[0] for line in lines)


def describe(bench):
    return (f"- Machine: {hardware()}\n- System: {system()}\n- Tools: {versions(bench)}\n"
            f"- Settings: `--runs {bench.runs} --cap {bench.cap:g}`, as uid {os.geteuid()}")
