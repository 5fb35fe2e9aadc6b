"""Markdown tables of figures and targets."""
import math
from statistics import geometric_mean, stdev


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def seconds(value):
    return f"{number(value)} s" if value >= 1 else f"{number(1000 * value)} ms"


def mebibytes(value):
    return f"{number(value / 2**20)} MiB"


def percent(share):
    return f"{100 * share:.2f}%"


def times(ratio):
    return f"{number(ratio)}x"


class Table:
    def __init__(self, columns=("perf", "dprof")):
        self.rows = [("measure", "workload", *columns, "ratio", "target", "result")]

    def add(self, measure, workload, first, second, ratio="", target="", met=None):
        """A target with met=None is one that the figures cannot decide."""
        result = {True: "met", False: "**missed**", None: "undecided"}[met] if target else ""
        self.rows.append((measure, workload, first, second, ratio, target, result))

    def add_ratio(self, measure, workload, peer, dprof, unit, target, capped=False):
        """dprof's figure must be `target` times below the peer's, a lower bound if `capped`."""
        bound = "at least " if capped else ""
        if dprof <= 0:  # an added cost that noise has hidden
            self.add(measure, workload, bound + unit(peer), unit(dprof), "",
                     f"{times(target)} or more")
            return
        ratio = peer / dprof
        met = None if capped and ratio < target else ratio >= target
        self.add(measure, workload, bound + unit(peer), unit(dprof), bound + times(ratio),
                 f"{times(target)} or more", met)

    def add_increase(self, measure, workload, pairs, unit, target):
        """In pairs of figures, the second must exceed the first by less than the share `target`."""
        without, with_dprof = (geometric_mean(side) for side in zip(*pairs))
        ratio = with_dprof / without
        doubt = 2 * ratio * stdev(math.log(b / a) for a, b in pairs) / math.sqrt(len(pairs))
        met = None if abs(ratio - 1 - target) < doubt else ratio - 1 < target
        self.add(measure, workload, unit(without), unit(with_dprof),
                 f"{percent(ratio - 1)} ± {percent(doubt)}", f"under {target:.0%} more", met)

    def __str__(self):
        widths = [max(map(len, column)) for column in zip(*self.rows)]
        rows = [self.rows[0], ["-" * width for width in widths], *self.rows[1:]]
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
