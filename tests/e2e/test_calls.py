"""record --calls: the right calls, under the right callers, in a program that runs as it would."""
import collections
import platform

import pytest

from cases import CALLS_WARNING, Case

# The claims of these hold however they are compiled.
PORTABLE = ["argument_passing.c", "backtrace_unchanged.c", "coroutines.c", "exceptions.cpp",
            "fork_vfork_exec.c", "longjmp.c", "ordinary_prologues.c", "tail_calls.c",
            "thread_endings.c"]
# clang knows no noipa, but takes nothing for granted of a weak function.
TOOLCHAINS = {"clang": ("clang", "clang++", "-Dnoipa=weak"), "O0": ("gcc", "g++", "-O0"),
              "no-pie": ("gcc", "g++", "-fno-pie -no-pie"), "stripped": ("gcc", "g++", "-s"),
              "signed": ("gcc", "g++", "-mbranch-protection=standard")}
OTHER_BUILDS = ["clang", "O0", "no-pie"] + ["signed"] * (platform.machine() == "aarch64")


def built_with(source, toolchain):
    case = Case(f"calls/{source}", toolchain)
    cc, cxx, flags = TOOLCHAINS[toolchain]
    case.variants[toolchain] = f'cc() {{ {cc} "$@" {flags}; }}; c++() {{ {cxx} "$@" {flags}; }}'
    case.directives.append(("needs", cc))
    return case


def by_function(dprof):
    counts = collections.Counter()
    for stack, count in dprof.folded("--metric", "calls").items():
        counts[stack[-1]] += count
    return counts


@pytest.mark.parametrize("case", Case.all_in("calls"), ids=str)
def test_case(dprof, programs, case):
    for _ in case.record_each(dprof, programs, case.all("record") or ["--calls"], CALLS_WARNING):
        case.check(dprof)
        assert dprof.info()["calls_lost"] == 0


@pytest.mark.parametrize("toolchain", OTHER_BUILDS)
@pytest.mark.parametrize("source", PORTABLE)
def test_other_builds(dprof, programs, source, toolchain):
    case = built_with(source, toolchain)
    for _ in case.record_each(dprof, programs, ["--calls"], CALLS_WARNING):
        case.check(dprof)


@pytest.mark.parametrize("source", PORTABLE + ["crash.c", "tiny_functions_and_loops.c"])
def test_counting_agrees_with_tracing_in_a_stripped_program(dprof, programs, source):
    runs = built_with(source, "stripped").record_each(dprof, programs, ["--calls", "--count-only"],
                                                      CALLS_WARNING)
    traced, counted = [by_function(dprof) for _ in runs]
    assert traced == counted and traced.total() > 10
