"""Programs that say in their comments how to build them, and what their profile must show.

    @needs: PROGRAM...                  what must be installed
    @variant: NAME VARIABLE=VALUE...    one test for each, with these shell variables
    @build: COMMAND                     may repeat; $SRC is the file
    @run: COMMAND                       by default ./prog
    @status: NUMBER                     what it exits with, by default 0
    @after: COMMAND                     runs between recording and reading
    @stack: METRIC MIN%[-MAX%] PATTERN  the share of the stacks that fit

A pattern is as in stacks.py, but fits anywhere unless "^" ties it to the root or "$" to the leaf.
"""
import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path

from harness import ROOT, missing, require_sampling
from stacks import Stacks

DIRECTIVE = re.compile(r"^(?://|\(\*) @(\w+): (.*?)(?: \*\))?$", re.M)
CLAIM = re.compile(r"(\S+) ([\d.]+)%(?:-([\d.]+)%)? (.+)")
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
               "GOCACHE": str(dprof.give(go_cache)), "GOPROXY": "off", "GOTOOLCHAIN": "local"}
        script = f"set -a; {self.variants.get(self.variant, '')}\n{command}"
        return dprof.run_program("bash", "-c", script, env=env, **options)

    def build(self, dprof, programs):
        for tool in " ".join(self.all("needs")).split():
            if not shutil.which(tool, path=PATH):
                missing(f"{tool} is not installed; run make setup")
        for command in self.all("build") or [DEFAULT_BUILD]:
            self.shell(dprof, programs, command)

    def record(self, dprof, programs, command=None, **options):
        require_sampling()
        self.build(dprof, programs)
        target = "echo $$ >pid; exec " + (command or " ".join(self.all("run")) or "./prog")
        try:
            self.shell(dprof, programs,
                       shlex.join([str(dprof.binary), "record", "--", "sh", "-c", target]),
                       status=int("".join(self.all("status")) or 0), **options)
        finally:
            remove_perf_maps(dprof.folder / "pid")
        for step in self.all("after"):
            self.shell(dprof, programs, step)

    def check(self, dprof, **options):
        claims = [CLAIM.fullmatch(text).groups() for text in self.all("stack")]
        assert claims
        stacks = {metric: without_kernel(dprof.folded("--metric", metric, **options))
                  for metric in {claim[0] for claim in claims}}
        for metric, least, most, pattern in claims:
            stacks[metric].assert_share(whole_pattern(pattern), float(least), float(most or 100))
