"""record --heap: the right blocks, at the right stacks, from a program that runs as it would."""
import collections
import math
import re

import pytest

from cases import Case
from harness import require


@pytest.mark.parametrize("case", Case.all_in("heap"), ids=str)
def test_case(dprof, programs, case):
    case.check_heap(dprof, programs)


def test_exact_totals_are_valgrinds(dprof):
    command = ["sed", "-E", r"s/([a-z]+)_([a-z]+)/\2.\1/g", "/usr/include/stdlib.h"]
    summary = dprof.run_program(require("valgrind"), "--run-libc-freeres=no", *command).err
    left = re.search(r"in use at exit: (\S+) bytes in (\S+) blocks", summary).groups()
    made = re.search(r"total heap usage: (\S+) allocs, \S+ frees, (\S+) bytes", summary).groups()
    dprof.record("--heap=1", *command)
    totals = [dprof.folded("--metric", metric, "--ignore", r"\[mmap]").total()
              for metric in ("live-bytes", "live-count", "alloc-count", "alloc-bytes")]
    assert totals == [int(number.replace(",", "")) for number in left + made]


def test_the_hook_does_not_come_between_a_caller_and_its_allocator(dprof, programs):
    dprof.record("--heap", programs.build("heap_guests/cleared_blocks.c"))
    # calloc ends in a jump to memset.
    dprof.folded("--metric=cpu", "--no-inline").assert_share("**;main;*memset*", 50)


def test_estimates_have_no_bias(dprof, programs):
    interval, runs, threads = 4096, 6, 250
    sites = {"first": (512, 1), "small": (16, 1024), "middling": (512, 32), "below": (4095, 4),
             "above": (4097, 4), "large": (16384, 1)}
    sums, seen = collections.Counter(), set()
    for _ in range(runs):
        dprof.record(f"--heap={interval}", programs.build("heap_guests/sizes.c"))
        for metric in ("alloc-count", "alloc-bytes"):
            stacks = dprof.folded("--metric", metric)
            sums.update({(site, metric): stacks.value(f"**;work;{site}") for site in sites})
        seen.add(stacks.total())
    assert len(seen) > 1, "every run drew the same gaps"
    for site, (size, each) in sites.items():
        count, chance = runs * threads * each, -math.expm1(-size / interval)
        # Six deviations of the binomial: from 2% for the large blocks to 8% for the small, and more
        # for the rare first ones.
        margin = 6 * math.sqrt((1 - chance) / (count * chance))
        assert sums[site, "alloc-count"] == pytest.approx(count, rel=margin), site
        assert sums[site, "alloc-bytes"] == pytest.approx(count * size, rel=margin), site
