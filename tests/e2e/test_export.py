"""Each format of `dprof export`, as its own consumer reads it, against the folded stacks."""
import collections
import json
import re

import pytest

import consumers
from consumers import ChromeTrace, callgrind_costs, graphviz, speedscope, summed, unmarked
from pprof_files import PprofFile
from test_heap_views import STORY
from test_replay_calls import SERVER, make  # noqa: F401 (a fixture)

FORMATS = ["speedscope", "chrome", "callgrind", "perf-script", "dot"]
SELECTIONS = ["", "--focus=crunch --hide=_main", "--comm=shares --ignore=early --no-inline",
              "--time=100ms-300ms --fold-recursion", "--by=thread"]
MS = 1000000

# Each sample is 1 ms. walk and visit call each other, and walk is also a root.
RECURSIVE = """\
0 10 10 main 50 main;walk;visit;walk;visit;leaf
1 10 10 main 20 main;walk;visit;walk
2 10 10 main 9 main;wrapper;inner;leaf
3 10 10 main 1 main;rare
0 10 11 helper 20 walk;walk
"""


@pytest.fixture(scope="module")
def shares(module_dprof, programs):
    module_dprof.record("-e", "page-faults", "--wall", "--heap=1", "--", programs.build("shares.c"))
    return module_dprof


@pytest.fixture
def write(make):  # noqa: F811
    return make


def export(dprof, format, *options):
    dprof.run("export", "--format", format, "-o", "exported", *options)
    return dprof.folder / "exported"


def of_threads(profiles):
    """The sum over the threads, which the profile of all of them must equal."""
    threads = [each for each in profiles if not each["name"].startswith("all threads")]
    stacks = summed(stretch for each in threads for stretch in each["stretches"])
    if len(threads) != 1:
        assert summed(profiles[0]["stretches"]) == stacks
    return stacks


def own_and_total(stacks):
    own, total = collections.Counter(), collections.Counter()
    for stack, value in stacks.items():
        own[stack[-1]] += value
        total.update(dict.fromkeys(stack, value))
    return own, total


def perf_samples(path):
    """Each is (thread, seconds, stack, period)."""
    samples = []
    for block in path.read_text().split("\n\n")[:-1]:
        head, *frames = block.split("\n")
        thread, time, period = re.fullmatch(r"(\S.*?) +\d+/\d+ +([\d.]+): +(\d+) \S+: ",
                                            head).groups()
        stack = [re.fullmatch(r"\t *[0-9a-f]+ (.+?)(?:\+0x[0-9a-f]+)? \(\S+\)", frame)[1]
                 for frame in reversed(frames)]
        samples.append((thread, float(time), stack, int(period)))
    return samples


def folded(dprof, *options):
    return unmarked(dprof.folded(*options))


def unlabelled(stacks):
    """Without what sets namesakes apart, such as the kernel has."""
    return summed(([re.sub(r" \(.*\)$| \[\D.*\]$", "", frame) for frame in stack], value)
                  for stack, value in stacks.items())


def flat(costs):
    return {name: value for (name,), value
            in unlabelled({(name,): value for name, value in costs.items()}).items()}


@pytest.mark.parametrize("options", [
    *(f"--metric=cpu {selection}" for selection in SELECTIONS),
    *(f"--metric={metric}" for metric in
      ["wall", "off-cpu", "samples", "page-faults", "alloc-count", "live-bytes", "peak-bytes"])])
def test_every_format_agrees_with_the_folded_stacks(shares, options):
    options = options.split()
    expected = folded(shares, *options)
    assert expected
    assert unlabelled(of_threads(speedscope(export(shares, "speedscope", *options)))) == expected

    samples = perf_samples(export(shares, "perf-script", *options))
    assert summed(sample[2:] for sample in samples) == expected
    assert [sample[1] for sample in samples] == sorted(sample[1] for sample in samples)

    trace = ChromeTrace(export(shares, "chrome", *options))
    instants = summed((event["args"]["stack"].split(";"), event["args"]["value"])
                      for event in trace.instants)
    scale = 1000 if "bytes" in options[0] else 1
    assert unlabelled(instants + trace.stacks["sample"]) == {
        stack: value * scale for stack, value in expected.items()}

    own, total = own_and_total(expected)
    path = export(shares, "callgrind", *options)
    assert flat(callgrind_costs(path)) == own
    totals = callgrind_costs(path, "--inclusive=yes")
    assert totals["[all]"] == expected.total()
    assert [totals[name] for name in ("main", "descend", "crunch")] == [
        total[name] for name in ("main", "descend", "crunch")]


def test_speedscope_has_each_thread_in_order_of_time(shares):
    profiles = speedscope(export(shares, "speedscope", "--metric=cpu"))
    by_name = {each["name"].split(" [")[0]: each for each in profiles}
    assert set(by_name) == {"all threads: cpu", "shares", "worker", "child"}
    assert {each["unit"] for each in profiles} == {"nanoseconds"}
    phases = [name for stack, _ in by_name["shares"]["stretches"]
              for name in stack if name in ("early", "descend", "late")]
    assert phases == sorted(phases, key=["early", "descend", "late"].index)
    assert len(set(phases)) == 3


def test_chrome_puts_samples_at_their_times(dprof, write):
    write("0 10 10 main 1 main;a\n2 10 10 main 1 main;b\n2 10 11 helper 1 poll\n", start="")
    trace = ChromeTrace(export(dprof, "chrome"))
    assert [(each.tid, each.name, round(each.start / 1e9), each.end - each.start)
            for each in trace.slices] == [
        (10, "main", 0, MS), (10, "a", 0, MS), (10, "main", 2, MS), (10, "b", 2, MS),
        (11, "poll", 2, MS)]
    assert trace.names["thread_name"] == {10: "main", 11: "helper"}
    assert list(trace.names["process_name"]) == [10]


def test_perf_script_is_read_by_a_collapser_and_by_speedscope(shares):
    path = export(shares, "perf-script", "--metric=cpu")
    assert consumers.stackvis(path).value("**;main;late;mix;**") == folded(
        shares, "--metric=samples").value("**;main;late;mix;**") > 0
    assert consumers.stackvis(path).total() == shares.folded("--metric=samples").total()
    assert {"shares", "worker", "child"} <= {each["name"].split()[0] for each in speedscope(path)}


def test_callgrind_has_lines(shares, programs):
    path = export(shares, "callgrind", "--metric=samples", "--focus=early", "--no-inline")
    listing = consumers.callgrind_annotate(path, "--auto=yes", "--show-percs=no")
    rows = shares.report("--by=line", "--metric=samples", "--focus=early", "--no-inline")["rows"]
    for marker in ("the longer line", "the shorter line"):
        (row,) = [row for row in rows if row["name"] == "early"
                  and row["line"] == programs.line_of("shares.c", marker)]
        assert int(re.search(rf"^ *(\d+) .*{marker}", listing, re.MULTILINE)[1]) == row["self"]


def test_callgrind_counts_a_recursion_once(dprof, write):
    write(RECURSIVE, start="")
    path = export(dprof, "callgrind", "--metric=samples")
    assert callgrind_costs(path) == {"leaf": 59, "walk": 40, "rare": 1}
    assert callgrind_costs(path, "--inclusive=yes") == {
        "[all]": 100, "walk": 90, "main": 80, "visit": 70, "leaf": 59, "wrapper": 9, "inner": 9,
        "rare": 1}


def test_callgrind_has_counts_of_calls(dprof, write):
    write("fib 10\n")
    path = export(dprof, "callgrind")
    tree = consumers.callgrind_annotate(path, "--auto=no", "--tree=caller")
    assert "fib (176x)" in tree  # of the 177 calls that fib(10) makes, one comes from outside
    assert callgrind_costs(path, "--inclusive=yes")["fib"] == folded(dprof).value("**;fib;**")


def test_callgrind_joins_counts_to_samples_even_in_the_folder_of_the_source(dprof, programs):
    dprof.record("--calls", "--count-only", "--", programs.build("shares.c"))
    tree = consumers.callgrind_annotate(export(dprof, "callgrind", "--metric=cpu"), "--auto=no",
                                        "--tree=caller", cwd=programs.sources)
    assert "< shares.c:descend (3x)" in tree
    assert re.search(r"[1-9].*< shares.c:main \(1x\).*\n.*\* +shares.c:early", tree)


def test_traced_calls_in_speedscope(dprof, write):
    write(SERVER)
    path = export(dprof, "speedscope")
    assert [each["type"] for each in json.loads(path.read_text())["profiles"]] == [
        "sampled", "evented", "evented"]
    profiles = speedscope(path)
    assert of_threads(profiles) == folded(dprof)
    assert profiles[2]["name"] == "helper [11]: time"
    assert profiles[2]["stretches"] == [[["poll"], 200], [["hash"], 10]]
    for options in ("--hide=parse", "--tid=11", "--time=250ns-1ms", "--metric=calls",
                    "--by=thread"):
        assert of_threads(speedscope(export(dprof, "speedscope", options))) == folded(
            dprof, options)


def test_long_threads_are_sorted_out_through_a_file(dprof, write):
    write("".join(f"calls {1000 * turn} 10 {tid} t{tid} " + f"1>f{tid} {tid}< " * 30 + "\n"
                  for turn in range(300) for tid in (10, 11, 12)))
    assert of_threads(speedscope(export(dprof, "speedscope"))) == {
        (f"f{tid}",): 9000 * tid for tid in (10, 11, 12)}


def test_traced_calls_in_chrome(dprof, write):
    write(SERVER)
    trace = ChromeTrace(export(dprof, "chrome"))
    assert sum(trace.stacks.values(), collections.Counter()) == folded(dprof)
    slices = {each.name: each for each in trace.slices}
    assert (slices["strlen"].start, slices["strlen"].end) == (300, 350)
    assert [slices[name].category for name in ("poll", "work", "[off cpu]")] == [
        "call", "region", "off-cpu"]
    assert slices["throws"].args == {"end": "left without return"}
    assert slices["coroutine"].args == {"start": "resumed"}
    part = ChromeTrace(export(dprof, "chrome", "--time=250ns-1ms"))
    assert sum(part.stacks.values(), collections.Counter()) == folded(dprof, "--time=250ns-1ms")


def test_speedscope_reads_chrome(dprof, write):
    write("fib 10\n")
    (profile,) = speedscope(export(dprof, "chrome"))
    read = summed(profile["stretches"])
    assert 1000 * read.total() == pytest.approx(folded(dprof).total())


def test_system_calls_go_beside_the_samples(dprof):
    dprof.record("--syscalls", "-F", 5000, "--", "sh", "-c",
                 "cd /nowhere; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done")
    trace = ChromeTrace(export(dprof, "chrome"))
    (call,) = [each for each in trace.slices
               if each.category == "syscall" and each.name == "chdir"]
    assert call.args["arguments"] == '"/nowhere"'
    assert "ENOENT" in call.args["result"]
    assert unlabelled(trace.stacks["sample"]) == folded(dprof, "--metric=cpu")
    assert trace.names["thread_name"] == {call.tid: "sh", call.tid + 10000000: "sh (cpu)"}
    assert not ChromeTrace(export(dprof, "chrome", "--metric=syscall-time")).stacks["sample"]


def test_the_heap_is_a_counter_of_the_selection(dprof, write):
    write("\n".join(STORY) + "\n", start="")

    def levels(*options):
        return {event["ns"] // MS: event["args"]["live-bytes"]
                for event in ChromeTrace(export(dprof, "chrome", *options)).counters}

    assert list(levels().items())[:2] == [(100, 1050), (300, 9050)]
    assert list(levels().values())[-2:] == [dprof.folded("--metric=live-bytes").total(), 0]
    assert levels("--focus=spike")[300] == 8000
    assert levels("--time=150ms-")[150] == 1050
    first = ChromeTrace(export(dprof, "chrome")).instants[0]
    assert (first["name"], first["ns"]) == ("loaded", 100 * MS)


def test_dot_draws_each_stack_once(dprof, write):
    write(RECURSIVE, start="")
    heading, boxes, arrows = graphviz(export(dprof, "dot", "--metric=samples"))
    assert "7 of 7 functions, whose own cost is 100.0% of all" in heading
    assert boxes["walk"] == ["self 40 (40.0%)", "total 90 (90.0%)"]
    assert boxes["leaf"] == ["self 59 (59.0%)"]
    assert arrows == {edge: [str(value)] for edge, value in {
        ("main", "walk"): 70, ("walk", "visit"): 70, ("visit", "walk"): 70, ("visit", "leaf"): 50,
        ("walk", "walk"): 20, ("main", "wrapper"): 9, ("wrapper", "inner"): 9,
        ("inner", "leaf"): 9, ("main", "rare"): 1}.items()}


def test_dot_tells_a_split_function_from_recursion(dprof):
    stacks = "main;split_[i];split 5\nmain;tail;tail_[i] 6\nmain;fib;fib_[i];fib 7\nmain;f;f 8\n"
    (dprof.folder / "in.txt").write_text(stacks)
    arrows = graphviz(export(dprof, "dot", "-iin.txt"))[2]
    assert {caller for caller, callee in arrows if caller == callee} == {"fib", "f"}


def test_dot_is_pruned_and_says_so(dprof, write):
    write(RECURSIVE, start="")

    def draw(*options):
        return graphviz(export(dprof, "dot", "--metric=samples", *options))

    heading, boxes, arrows = draw("--min-percent=10", "--min-edge-percent=0")
    assert "4 of 7 functions, whose own cost is 99.0% of all" in heading
    assert arrows["main", "leaf"] == ["9", "dashed"]
    assert set(draw("--limit=2")[1]) == {"walk", "leaf"}
    arrows = draw("--min-edge-percent=30")[2]
    assert ("inner", "leaf") not in arrows
    assert ("main", "rare") in arrows  # its only one


def test_dot_of_a_real_program(shares):
    _, boxes, arrows = graphviz(export(shares, "dot", "--metric=samples"))
    own, total = own_and_total(folded(shares, "--metric=samples"))
    assert boxes["crunch"][0].startswith(f"self {own['crunch']} ")
    assert arrows["late", "mix"] == [str(total["mix"]), "inlined"]


def test_comparisons(dprof, write):
    write("0 10 10 main 30 main;a\n0 10 10 main 10 main;b\n", start="").rename(dprof.folder / "old")
    write("0 10 10 main 10 main;a\n0 10 10 main 30 main;b\n", start="")
    options = ["--base=old", "--metric=samples"]
    boxes = graphviz(export(dprof, "dot", *options))[1]
    assert [boxes[name][0].split()[1] for name in "ab"] == ["-20", "+20"]
    path = export(dprof, "callgrind", *options)
    assert callgrind_costs(path, "--show=Samples") == {"a": 10, "b": 30}
    assert callgrind_costs(path, "--show=SamplesBefore") == {"a": 30, "b": 10}
    for format in ("speedscope", "chrome", "perf-script"):
        assert "cannot hold a comparison" in dprof.error("export", "--format", format, *options,
                                                         status=2)


def test_an_imported_profile_has_no_times(dprof):
    (dprof.folder / "in.txt").write_text("main;a;x 3\nmain;b 2\nmain;a;y 4\n")
    expected = {("main", "a", "x"): 3, ("main", "a", "y"): 4, ("main", "b"): 2}
    (profile,) = speedscope(export(dprof, "speedscope", "-iin.txt"))
    assert summed(profile["stretches"]) == expected
    trace = ChromeTrace(export(dprof, "chrome", "-iin.txt"))
    assert trace.stacks["sample"] == {stack: 1000 * value for stack, value in expected.items()}
    assert sorted(each.name for each in trace.slices) == ["a", "b", "main", "x", "y"]
    assert summed(each[2:] for each in perf_samples(export(dprof, "perf-script", "-iin.txt"))) == (
        expected)
    assert callgrind_costs(export(dprof, "callgrind", "-iin.txt"), "--inclusive=yes")["a"] == 7
    assert graphviz(export(dprof, "dot", "-iin.txt"))[2]["main", "a"] == ["7"]
    for format in ("chrome", "perf-script"):
        assert "only sums are known" in dprof.run("export", "--format", format, "-iin.txt").err


def test_perf_script_is_read_back(shares):
    path = export(shares, "perf-script", "--metric=cpu")
    assert shares.folded("-i", path) == shares.folded("--metric=cpu")
    assert unlabelled(ChromeTrace(export(shares, "chrome", "-i", path)).stacks["sample"]) == folded(
        shares, "--metric=cpu")


def test_a_count_of_samples_is_read_back(dprof, write):
    write(RECURSIVE, start="")
    (dprof.folder / "in.txt").write_text("main;a 3\nmain;b 2\n")
    for source in ("--metric=samples", "-iin.txt"):
        path = export(dprof, "perf-script", source)
        expected = dprof.folded(source)
        assert dprof.folded("-i", path) == expected
        assert summed(each[2:] for each in perf_samples(
            export(dprof, "perf-script", "-i", path))) == unmarked(expected)


def test_threads_without_ids_stay_apart(dprof):
    (dprof.folder / "in.pb").write_bytes(bytes(
        PprofFile().sample("a", 1, thread="x").sample("b", 2, thread="y")))
    assert {each["name"]: summed(each["stretches"])
            for each in speedscope(export(dprof, "speedscope", "-iin.pb"))} == {
        "all threads: cpu": {("a",): 1, ("b",): 2}, "x: cpu": {("a",): 1}, "y: cpu": {("b",): 2}}
    trace = ChromeTrace(export(dprof, "chrome", "-iin.pb"))
    assert {each.name: trace.names["thread_name"][each.tid] for each in trace.slices} == {
        "a": "x", "b": "y"}


def test_threads_without_a_process_are_not_put_in_one(dprof):
    (dprof.folder / "in.txt").write_text("ls 7 1.0: 5 cpu-clock:\n\t10 f (/ls)\n\n"
                                         "cc 8 2.0: 5 cpu-clock:\n\t10 g (/cc)\n")
    assert ChromeTrace(export(dprof, "chrome", "-iin.txt")).names["process_name"] == {
        7: "ls", 8: "cc"}


def test_graphviz_reads_a_name_of_many_bytes_and_few_columns(dprof):
    (dprof.folder / "in.txt").write_text("a" + "\u0301" * 9000 + ";b 1\n")
    assert len(graphviz(export(dprof, "dot", "-iin.txt"))[1]) == 2


def test_an_empty_selection_is_still_readable(shares):
    assert of_threads(speedscope(export(shares, "speedscope", "--focus=absent"))) == {}
    assert ChromeTrace(export(shares, "chrome", "--focus=absent")).slices == []
    assert callgrind_costs(export(shares, "callgrind", "--focus=absent")) == {}
    assert graphviz(export(shares, "dot", "--focus=absent"))[1] == {}
    assert export(shares, "perf-script", "--focus=absent").read_text() == ""


def test_only_dot_is_pruned(shares):
    assert "only dot" in shares.error("export", "--format=chrome", "--limit=5", status=2)


@pytest.mark.parametrize("format", FORMATS)
def test_a_full_disk_is_an_error(shares, format):
    assert "No space left" in shares.error("export", "--format", format, "-o", "/dev/full")


def test_pprof_is_a_format_too(dprof):
    stacks = b"main;work 3\n"
    assert dprof.run("export", "--format", "pprof", "-i", "-", input=stacks).stdout == dprof.run(
        "export-pprof", "-o", "-", "-i", "-", input=stacks).stdout
    assert "is binary" in dprof.on_terminal("export", "--format", "pprof", status=2).out
