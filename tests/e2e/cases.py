"""Programs that say in their comments how to build them, and what their profile must show.

    @needs: PROGRAM...                  what must be installed
    @machine: KIND [VARIANT...]         it, or those variants, run only on x86_64 or aarch64
    @variant: NAME VARIABLE=VALUE...    one test for each, with these shell variables
    @build: COMMAND                     may repeat; $SRC is the file, $RUNTIME the runtime's folder
    @run: COMMAND                       by default ./prog
    @record: FLAGS                      for heap and calls; may repeat, for a recording with each
    @status: NUMBER                     what it exits with, by default 0
    @after: COMMAND                     runs between recording and reading
    @stack: METRIC MIN%[-MAX%] PATTERN  the share of the stacks that fit
    @total: METRIC VALUE MARGIN% PATTERN  their sum

A pattern is as in stacks.py, but fits anywhere unless "^" ties it to the root or "$" to the leaf.
"""
import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path

from harness import ROOT, missing, require_machine, require_sampling
from stacks import Stacks

DIRECTIVE = re.compile(r"^(?://|\(\*) @(\w+): (.*?)(?: \*\))?$", re.M)
CLAIM = re.compile(r"(\S+) ([\d.]+)%(?:-([\d.]+)%)? (.+)")
TOTAL = re.compile(r"(\S+) (\d+) ([\d.]+)% (.+)")
HEAP_WARNING = re.compile(r"not seen|are seen|frees were lost|ld\.so")
CALLS_WARNING = re.compile(
    r"(?<!samples )were lost|not traced|not (be )?patched|no function matches|ld\.so")
DEFAULT_BUILD = 'cc -O2 -g -pthread -o prog "$SRC"'
# The distribution's toolchains, unless others are asked for.
PATH = os.environ.get("TOOLCHAIN_PATH", "") + ":/usr/bin:/bin"


def whole_pattern(pattern):
    start = "" if pattern.startswith("^") else "**;"
    end = "" if pattern.endswith("$") else ";**"
    return start + pattern.removeprefix("^").removesuffix("$") + end


def without_kernel(stacks):
    result = Stacks()
    for stack, value in stacks.items():
        result[tuple(frame for frame in stack if not frame.endswith("_[k]"))] += value
    return result


def remove_perf_maps(pid_file):
    with contextlib.suppress(FileNotFoundError):
        for pid in pid_file.read_text().split():
            Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


class Case:
    def __init__(self, source, variant=None):
        """`source` is relative to tests/programs."""
        self.source = source
        self.directives = DIRECTIVE.findall((ROOT / "tests/programs" / source).read_text())
        self.variants = dict(text.split(" ", 1) for text in self.all("variant"))
        self.variant = variant
        self.command = " ".join(self.all("run")) or "./prog"
        self.status = int("".join(self.all("status")) or 0)

    @classmethod
    def all_in(cls, folder):
        paths = sorted((ROOT / "tests/programs" / folder).glob("[!.]*"))
        cases = [cls(f"{folder}/{path.name}") for path in paths if path.suffix != ".h"]
        return [cls(case.source, variant) for case in cases for variant in case.variants or [None]]

    def __str__(self):
        return Path(self.source).stem + (f"-{self.variant}" if self.variant else "")

    def all(self, kind):
        return [text for found, text in self.directives if found == kind]

    def shell(self, dprof, programs, command, **options):
        # One cache for all tests, since Go compiles its runtime for some kinds of program.
        go_cache = programs.folder / "go-cache"
        go_cache.mkdir(exist_ok=True)
        env = {"SRC": str(programs.sources / self.source), "PATH": PATH.lstrip(":"),
               "GOCACHE": str(dprof.give(go_cache)), "GOPROXY": "off", "GOTOOLCHAIN": "local",
               "RUNTIME": str(dprof.binary.parent)}
        script = f"set -a; {self.variants.get(self.variant, '')}\n{command}"
        return dprof.run_program("bash", "-c", script, env=env, **options)

    def build(self, dprof, programs):
        for kind, *variants in map(str.split, self.all("machine")):
            if not variants or self.variant in variants:
                require_machine(kind)
        linkers = re.findall(r"-fuse-ld=(\w+)", self.variants.get(self.variant, ""))
        for tool in " ".join(self.all("needs")).split() + [f"ld.{name}" for name in linkers]:
            if not shutil.which(tool, path=PATH):
                missing(f"{tool} is not installed; run make setup")
        for command in self.all("build") or [DEFAULT_BUILD]:
            self.shell(dprof, programs, command)

    def record_built(self, dprof, programs, flags="", command=None, **options):
        require_sampling()
        target = "echo $$ >pid; exec " + (command or self.command)
        # The flags may use a variant's variables.
        line = f"{shlex.quote(str(dprof.binary))} record {flags} -- sh -c {shlex.quote(target)}"
        try:
            result = self.shell(dprof, programs, line, status=self.status, **options)
        finally:
            remove_perf_maps(dprof.folder / "pid")
        for step in self.all("after"):
            self.shell(dprof, programs, step)
        return result

    def record(self, dprof, programs, command=None, flags="", **options):
        self.build(dprof, programs)
        return self.record_built(dprof, programs, flags, command, **options)

    def check(self, dprof, **options):
        shares = [CLAIM.fullmatch(text).groups() for text in self.all("stack")]
        totals = [TOTAL.fullmatch(text).groups() for text in self.all("total")]
        assert shares or totals
        stacks = {metric: without_kernel(dprof.folded("--metric", metric, **options))
                  for metric in {claim[0] for claim in shares + totals}}
        for metric, least, most, pattern in shares:
            stacks[metric].assert_share(whole_pattern(pattern), float(least), float(most or 100))
        for metric, value, margin, pattern in totals:
            found = stacks[metric].value(whole_pattern(pattern))
            assert abs(found - int(value)) <= int(value) * float(margin) / 100, (
                f"{pattern} has {metric} {found}, not {value}, of\n{stacks[metric].summary()}")

    def record_each(self, dprof, programs, all_flags, warning):
        """Yields after each recording, in which the program must act as it does alone."""
        self.build(dprof, programs)
        # Not the last command, so that the shell turns a signal into a status.
        plain = self.shell(dprof, programs, self.command + "; exit $?", status=self.status)
        for flags in all_flags:
            recorded = self.record_built(dprof, programs, flags)
            assert recorded.stdout == plain.stdout, flags
            assert not warning.search(recorded.err), recorded.err
            yield flags

    def check_heap(self, dprof, programs):
        """The claims hold, and nothing is lost or unseen."""
        for _ in self.record_each(dprof, programs, self.all("record") or ["--heap=1"],
                                  HEAP_WARNING):
            self.check(dprof)
