"""Records tests/programs/stress/scenes.c, and holds the trace against what the program did."""
import re

STATUS = 7
EVERYTHING = "--heap=1 --wall --syscalls --calls --args"
SOURCES = {
    "root": f"{EVERYTHING} -F 999 -e page-faults",  # system calls come from tracepoints
    "user": f"{EVERYTHING} -F 999 -e page-faults",  # and here from ptrace
    "no-perf": f"{EVERYTHING} -F 99 --sampler ptrace",
    "flight": "--heap=1 --wall --count-only --last 1h --max-size 1G",
}
# For each metric: the stacks of a unit, and the words that tell of a loss.
CLAIMS = {
    "alloc-count": ("**;unit", r"([\d,]+) allocations and frees were lost"),
    "calls": ("**;unit", r"([\d,]+) entries and returns were lost"),
    "syscalls": ("**;*getpgid*", r"([\d,]+) entries and exits of system calls were lost"),
}
LOST_CHANGES = "reports of new processes and mappings were lost"
NOT_PATCHED = "could not be patched"


def number_in(pattern, text):
    found = re.search(pattern, " ".join(text.split()))
    return int(found[1].replace(",", "")) if found else 0


class Scene:
    def __init__(self, dprof, programs, sources):
        self.dprof, self.sources = dprof, sources
        self.program = programs.build("stress/scenes.c")
        self.flags = SOURCES[sources].split()
        self.user = {"privileged": sources == "root"}

    def alone(self, *arguments, **options):
        return self.dprof.run_program(self.program, *arguments, status=STATUS, **options).out

    def start(self, *arguments, flags=(), before=(), **options):
        return self.dprof.start_program(*before, self.dprof.binary, "record", *self.flags, *flags,
                                        "--", self.program, *arguments, **self.user, **options)

    def play(self, *arguments, flags=()):
        result = self.dprof.finish(self.start(*arguments, flags=flags), STATUS)
        assert result.out == self.alone(*arguments)
        self.check(int(result.out.split()[0]), result.err)
        return result

    def read(self, *arguments):
        result = self.dprof.run(*arguments, **self.user)
        return result.out + result.err

    def check(self, units, summary):
        """Each unit is in the trace once, or else both the recorder and a reader tell of a loss."""
        print(summary)
        info = self.dprof.info(**self.user)
        assert info["complete"]
        assert "did not load the runtime" not in summary
        assert bool(info["lost"]) == ("samples were lost" in summary)
        for metric, (pattern, loss) in CLAIMS.items():
            if metric == "syscalls" and "--syscalls" not in self.flags:
                continue
            report = self.read("report", "--metric", metric, "--limit", 1)
            stacks = self.dprof.folded("--metric", metric, **self.user)
            found, lost = stacks.value(pattern), number_in(loss, report)
            print(f"{metric}: {found} of {units}, and {lost} events lost")
            assert lost == number_in(loss, summary)
            assert (LOST_CHANGES in " ".join(report.split())) == (LOST_CHANGES in summary)
            # Where a mapping went unseen, a unit may be there without its name.
            unnamed = stacks.total() - found if LOST_CHANGES in summary else 0
            if metric == "calls" and NOT_PATCHED in summary:
                assert NOT_PATCHED in " ".join(report.split())
                lost = units
            assert found <= units <= found + lost + unnamed, f"{metric}\n{stacks.summary()}"
