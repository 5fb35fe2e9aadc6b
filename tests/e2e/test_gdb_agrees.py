"""The stack that dprof samples in a spinning program is the one that gdb finds there."""
import json

import pytest

from harness import require
from symbol_tables import alias_pairs, function_symbols, libc_debug_file

# A tail call leaves no frame; gdb only infers one from DWARF's call sites.
BACKTRACE = """
import json
gdb.execute("set backtrace past-main on")
gdb.execute("handle SIGSEGV nostop noprint pass")
gdb.execute("handle SIGVTALRM stop print")
gdb.execute("run")
frames, frame = [], gdb.newest_frame()
while frame:
    if frame.type() != gdb.TAILCALL_FRAME:
        frames.insert(0, frame.name() + "_[i]" * (frame.type() == gdb.INLINE_FRAME))
    frame = frame.older()
print(json.dumps(frames))
"""


@pytest.fixture(scope="module")
def aliases():
    """Pairs of names for one function of libc: gdb takes DWARF's, and dprof the public one."""
    return alias_pairs(function_symbols(libc_debug_file()))


def gdb_stack(dprof, *command):
    script = dprof.folder / "backtrace.py"
    script.write_text(BACKTRACE)
    result = dprof.run_program(require("gdb"), "-batch", "-nx", "-x", script, "--args", *command)
    assert result.out.endswith("]\n"), result.err
    return json.loads(result.out.splitlines()[-1])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("place", ["calls", "callback", "signal", "thread"])
def test_stack(dprof, programs, aliases, compiler, place):
    program = programs.build("stopped.c", compiler=compiler)
    expected = gdb_stack(dprof, program, place)
    assert expected[-4:] == ["outer_[i]", "inner_[i]", "leaf", "spin_[i]"]
    dprof.record("--", program, place)
    stacks = dprof.folded().matching("**;spin")
    assert len(stacks) == 1, stacks.summary()
    (stack,) = stacks
    assert len(stack) == len(expected), (stack, expected)
    assert [theirs if (ours, theirs) in aliases else ours
            for ours, theirs in zip(stack, expected)] == expected
