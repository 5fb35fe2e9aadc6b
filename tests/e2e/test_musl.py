"""The one runtime in programs of musl."""
from installing import check_cpu_heap_and_calls, check_heap, self_costs


def test_a_musl_program_is_recorded_as_the_child_of_a_glibc_one(dprof, programs):
    check_cpu_heap_and_calls(dprof, "env", programs.build("either_libc.c", compiler="musl-gcc"))


def test_the_static_runtime_links_with_musl(dprof, programs):
    folder = dprof.binary.parent
    check_heap(dprof, programs.build("either_libc.c", "-static", f"-L{folder}",
                                     f"@{folder}/libdprof.wrap", compiler="musl-gcc"))


def test_regions_are_seen_and_the_runtime_leaks_nothing_of_its_own(dprof, programs):
    dprof.record("--heap=1", programs.build("installed.c", f"-I{dprof.binary.parent}",
                                            compiler="musl-gcc"))
    assert self_costs(dprof, "live-bytes") == {"work": 7000}
    assert self_costs(dprof, "calls")["all work"] == 1
