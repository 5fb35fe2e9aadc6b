"""Counts what is in a recording, through each tool's own readers."""
import collections
import json
import re

import process

# _dl_start_user is the rest of the dynamic loader's _start.
ROOT = re.compile(r"_start|_dl_start_user|thread_start|(__GI_)?_*clone3?")
# perf script stops at 127 frames by default, which would cut stacks that perf did record.
PERF_MAX_STACK = 2048
PERF_END_OF_STACK = "ffffffffffffffff"

Tally = collections.namedtuple("Tally", "samples whole lost")


def is_root(name):
    return bool(ROOT.fullmatch(name.split("@")[0]))


def dprof_info(bench, path):
    return json.loads(process.output([bench.dprof, "info", "-i", path, "--format", "json"]))


def dprof_stacks(bench, path):
    """Samples by folded stack."""
    text = process.output([bench.dprof, "export", "-i", path, "--format", "folded",
                           "--metric", "samples", "--no-inline"])
    pairs = (line.rsplit(" ", 1) for line in text.splitlines())
    return {stack: int(count) for stack, count in pairs}


def dprof_tally(bench, path):
    stacks = dprof_stacks(bench, path)
    whole = sum(count for stack, count in stacks.items() if is_root(stack.split(";")[0]))
    info = dprof_info(bench, path)
    return Tally(info["samples"], whole, info["lost"])


def perf_samples(bench, path):
    text = process.output([*bench.perf, "report", "-i", path, "--stats"])
    match = re.search(r"\bSAMPLE events: +(\d+)", text)
    if not match:
        raise process.Failure("perf recorded no samples")
    return int(match[1])


def perf_root(sample):
    frames = re.findall(r"^\t *([0-9a-f]+) (.*)$", sample, re.MULTILINE)
    names = [name for address, name in frames if address != PERF_END_OF_STACK]
    return names[-1] if names else ""


def perf_tally(bench, path):
    text = process.output([*bench.perf, "script", "-i", path, "--no-inline", "-F", "tid,ip,sym",
                           "--max-stack", PERF_MAX_STACK, "--show-lost-events"])
    whole = sum(is_root(perf_root(sample)) for sample in text.split("\n\n"))
    lost = sum(map(int, re.findall(r"PERF_RECORD_LOST lost (\d+)", text)))
    return Tally(perf_samples(bench, path), whole, lost)


def dprof_total(bench, path, metric):
    command = [bench.dprof, "report", "-i", path, "--metric", metric, "--format", "json", "-n", 1]
    return json.loads(process.output(command))["total"]
