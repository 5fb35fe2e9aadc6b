import in_turn
import workloads
from table import Table, seconds

TITLE = "The ptrace sampler, at its default rate"


def measure(bench):
    table = Table(("alone", "ptrace"))
    recorder = [bench.dprof, "record", "--sampler", "ptrace", "--"]
    pairs = in_turn.pairs(bench, workloads.regex, [[], recorder], "seconds")
    table.add_increase("elapsed time", "regex", pairs, seconds, target=0.05)
    return table
