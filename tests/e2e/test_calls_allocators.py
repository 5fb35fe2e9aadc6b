"""record --heap patches an allocator that is linked into the program."""
import pytest

from cases import HEAP_WARNING, Case


def linked_in(source, library):
    """A case of the shared allocator, with the same claims."""
    case = Case(f"heap/{source}")
    compiler = "c++ -std=c++17" if source.endswith(".cpp") else "cc"
    command = f'{compiler} -O2 -g -pthread -o prog "$SRC" -l:{library} -lstdc++ -lm -Wl,-S'
    case.directives = [("build", command), *(d for d in case.directives if d[0] != "build")]
    return case


@pytest.mark.parametrize("case", [
    linked_in("jemalloc_own.cpp", "libjemalloc_pic.a"),
    linked_in("tcmalloc.cpp", "libtcmalloc_minimal.a"),
    linked_in("tcmalloc_own.c", "libtcmalloc_minimal.a"),
    Case("calls_guests/prefixed_jemalloc.c", "called"),
    Case("calls_guests/prefixed_jemalloc.c", "inlined"),
    Case("calls_guests/own_malloc.c"),
], ids=str)
def test_each_block_counts_once(dprof, programs, case):
    modes = ["--heap=1", "--heap=2", "--heap=1 --calls"]
    for _ in case.record_each(dprof, programs, modes, HEAP_WARNING):
        case.check(dprof)
