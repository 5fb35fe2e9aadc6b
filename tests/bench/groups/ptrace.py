import in_turn
import workloads
from table import Table, percent, seconds

TITLE = "The ptrace sampler, at its default rate"


def measure(bench):
    table = Table(("alone", "ptrace"))
    costs = in_turn.measure(bench, workloads.regex, {
        "plain": [], "ptrace": [bench.dprof, "record", "--sampler", "ptrace", "--"]})
    plain, recorded = costs["plain"].seconds, costs["ptrace"].seconds
    table.add("elapsed time", "regex", seconds(plain), seconds(recorded),
              percent(recorded / plain - 1), "under 5% more", recorded < 1.05 * plain)
    return table
