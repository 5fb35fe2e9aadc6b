"""The text of `perf script` as input: what perf prints here, and forms that need other machines."""
import collections
import re

import pytest

from harness import require, require_sampling
from saved_text import SAVED_AS
from test_page_data import Page


def perf(dprof, *arguments):
    return dprof.run_program(require("perf"), *arguments).stdout


def record(dprof, programs, name, *options):
    require_sampling()
    perf(dprof, "record", "-q", "-N", "-o", name, *options, programs.build("shares.c"))
    return name


@pytest.fixture(scope="module")
def chains(module_dprof, programs):
    return record(module_dprof, programs, "chains", "-e", "cpu-clock:u", "-F", 199,
                  "--call-graph", "dwarf,2048", "--user-callchains")


@pytest.fixture(scope="module")
def flat(module_dprof, programs):
    return record(module_dprof, programs, "flat", "-e", "page-faults:u,cpu-clock:u", "--sample-cpu")


def perf_report(dprof, data, key):
    """(samples, period) by event and then by the key's value."""
    out = perf(dprof, "report", "-i", data, "--stdio", "--no-children", "--no-inline", "-g", "none",
               "-t", "|", "-F", f"sample,period,{key}").decode()
    return {event: {name.strip().removeprefix("[.] "): (int(samples), int(period))
                    for samples, period, name in re.findall(r"^ *(\d+) *\| *(\d+) *\|(.*)", rows,
                                                            re.MULTILINE)}
            for event, rows in re.findall(r"of event '([\w-]+).*?\n(.*?)(?=# Samples:|\Z)", out,
                                          re.DOTALL)}


def selves(dprof, text, *options):
    rows = dprof.report("-i", "-", "--no-inline", "--limit", 0, *options, input=text)["rows"]
    return collections.Counter({row["name"]: row["self"] for row in rows})


@pytest.mark.parametrize("options", [
    [], ["--header", "--ns"], ["-F", "+pid,+misc"], ["--no-inline"],
    ["--show-task-events", "--show-mmap-events"],
    ["-F", "comm,tid,period,event,ip,sym,dso"],
], ids=" ".join)
def test_call_chains_agree_with_perf_report(module_dprof, chains, options):
    text = perf(module_dprof, "script", "-i", chains, *options)
    expected = perf_report(module_dprof, chains, "sym")["cpu-clock"]
    cpu, samples = selves(module_dprof, text), selves(module_dprof, text, "--metric", "samples")
    for name in ("early", "bottom", "late", "crunch"):
        assert (samples[name], cpu[name]) == expected[name]
    assert cpu.total() == sum(period for _, period in expected.values())
    stacks = module_dprof.folded("-i", "-", input=text)
    assert stacks.value("**;main;descend;descend;descend;descend;bottom") == expected["bottom"][1]
    assert bool(stacks.value("**;main;late;mix_[i]")) == ("--no-inline" not in options)


@pytest.mark.parametrize("options", [[], ["-F", "+pid,+srcline"], ["-F", "-cpu,-time"]],
                         ids=" ".join)
def test_events_without_chains_become_metrics(module_dprof, flat, options):
    text = perf(module_dprof, "script", "-i", flat, *options)
    expected = perf_report(module_dprof, flat, "sym")
    assert selves(module_dprof, text)["early"] == expected["cpu-clock"]["early"][1]
    assert selves(module_dprof, text, "--metric", "samples").total() == sum(
        samples for samples, _ in expected["cpu-clock"].values())
    faults = selves(module_dprof, text, "--metric", "page-faults")
    assert faults["touch_pages"] == expected["page-faults"]["touch_pages"][1]
    assert faults.total() == sum(period for _, period in expected["page-faults"].values())


def test_threads_agree_with_perf_report(module_dprof, chains):
    text = perf(module_dprof, "script", "-i", chains, "-F", "+pid")
    threads = perf_report(module_dprof, chains, "pid")["cpu-clock"]
    assert len(threads) == 3
    for thread, (_, period) in threads.items():
        assert selves(module_dprof, text, "--tid", thread.split(":")[0]).total() == period


TEXT = """\
# hostname : box
my 1.5: app  10/11  [003]   100.000000:       1000 cpu-clock:u:
\tffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])
\t            114b inner+0x22
  app.c:7 (inlined)
\t            114b Pool<int, 2>::run(int (*)(char)) const+0x22 (/opt/my (old)/app (deleted))
  app.c:12
\t            2000 __libc_start_main_impl+0x84 (inlined)
\t            1000 _start+0x20 (/opt/app)
  ??:0

dd  10/10  [000]   100.250000:       2000 cpu-clock:u:
\t            3a40 [unknown] (/lib/libz.so.1)
\t        7f001000 JS:*loop (/srv/a.js:1)+0x5 (/tmp/perf-10.map)
\tffffffffffffffff [unknown] ([unknown])

dd  10/10  [000]   100.300000: PERF_RECORD_LOST lost 17
PERF_RECORD_FINISHED_ROUND
#7  20/20  [001]   101.000000:       4000 cpu-clock:u:

dd  10/10  [000]   101.500000: sched:sched_switch: prev_comm=dd ==> next_pid=0
\t            1000 _start+0x20 (/opt/app)
"""
FOLDED = """\
[stack not seen] 4000
[unknown];JS:*loop (/srv/a.js:1)_[j];[libz.so.1] 2000
_start;__libc_start_main_impl;Pool<int, 2>::run;inner_[i];vfs_read_[k] 1000
"""


def export(dprof, data, *options):
    return dprof.run("export", "--format", "folded", "-i", "-", *options, input=data).out


def test_every_kind_of_line(dprof):
    data = TEXT.encode()
    assert export(dprof, data) == FOLDED
    assert export(dprof, data, "--metric", "sched:sched_switch") == "_start 1\n"
    for selection, total in ((["--pid", 10], 3000), (["--tid", 11], 1000), (["--comm", "#7"], 4000),
                             (["--comm", "my 1.5: app"], 1000), (["--time", "250ms-1s"], 2000),
                             (["--time", "1s-"], 4000)):
        assert dprof.folded("-i", "-", *selection, input=data).total() == total
    notes = dprof.report("-i", "-", input=data)["notes"]
    assert any("perf lost 17 records" in note for note in notes)
    assert any("unnamed functions of libz.so.1" in note for note in notes)
    by_line = dprof.run("report", "-i", "-", "--by", "line", input=data).out
    assert "app.c:7" in by_line and "app.c:12" in by_line


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_as_people_save_it(dprof, way):
    assert export(dprof, SAVED_AS[way](TEXT)) == FOLDED


def test_events_that_differ_only_in_their_modifiers_stay_apart(dprof):
    data = (b"a 1 1.0: 5 cycles:u: 401000 f (/a)\na 1 2.0: 7 cycles:k: 401000 g (/a)\n"
            b"a 1 3.0: 9 branches:pp: 7ffc1000 401000 h (/a)\n")
    for metric, expected in (("cycles:u", "f 5\n"), ("cycles:k", "g 7\n"), ("branches", "h 9\n")):
        assert export(dprof, data, "--metric", metric) == expected


def test_a_clock_without_periods_gives_samples_and_no_time(dprof):
    result = dprof.report("-i", "-", input=b"java 7 [000] 1.5: cpu-clock:\n\t10 f (/a)\n\n" * 2)
    assert (result["metric"], result["total"]) == ("samples", 2)


def test_the_text_of_a_tracepoint_is_no_frame(dprof):
    data = b"a 1 [000] 1.0: net:drop: 12 packets\na 1 [000] 2.0: net:drop: 0x7f001000\n"
    assert export(dprof, data, "--metric", "net:drop") == "[stack not seen] 2\n"


def test_a_function_whose_name_looks_like_a_heading_is_a_frame(dprof):
    data = b"a 1 1.0: 5 cycles:\n\t10 leaf (/a)\n\t20 eval 12 1.5: x (/a)\n\t30 main (/a)\n"
    assert export(dprof, data) == "main;eval 12 1.5: x;leaf 5\n"


def test_samples_from_before_the_first_are_noted(dprof):
    data = b"".join(b"a 1 %d.0: 5 cycles:\n\t10 f (/a)\n\n" % time for time in (5, 1, 3, 6))
    assert "time 0 is given to 2 samples" in " ".join(dprof.report("-i", "-", input=data)["notes"])


SAMPLE = "a 1 1.0: 5 cycles:\n\t10 f (/a)\n"
REFUSALS = {
    "stray": (SAMPLE + "\nWarning:\n", "line 4: 'Warning:' is neither the start of a sample nor"),
    "headless": ("\t10 f (/a)\n\n" + SAMPLE, "line 1: this frame belongs to no sample"),
    "cut": (SAMPLE + "\t20 mai", "line 3: the text is cut short inside a frame"),
    "cut leaf": (SAMPLE + "\na 1 2.0: 5 cycles:\n\t20 mai", "line 5: the text is cut short"),
    "cut caller": (SAMPLE + "\t20 g (inlined)\n\t20 mai", "line 4: the text is cut short"),
    "cut sole frame": ("a 1 1.0: 5 e: 401000 f (/a)\na 1 2.0: 5 e: 401000 mai",
                       "line 2: the text is cut short"),
    "cut event": (SAMPLE + "\na 1 2.0: 5 cyc", "line 4: only some samples name their event"),
    "periods": (SAMPLE + "a 1 2.0: cycles:\n", "line 3: only some samples of this event have a"),
    "events": ("".join(f"a 1 1.0: 5 e{i}:\n" for i in range(64)), "line 64: there are more than"),
    "deep": (SAMPLE + "\t10 f (/a)\n" * 65536, "line 65538: a stack has more than 65536 frames"),
    "sum": ("a 1 1.0: 9223372036854775807 e:\n" * 2, "line 2: the periods add up to more than"),
    "empty": ("# perf version : 6.1\n", "holds no samples"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals_name_the_line(dprof, case):
    text, message = REFUSALS[case]
    assert message in dprof.error("report", "-i", "-", input=text.encode())


def test_the_page_has_a_timeline(dprof, browser):
    (dprof.folder / "script").write_text(TEXT)
    page = Page(dprof, browser, "-i", "script")
    second = 10**9 // page.facts["step"]
    for metric, before, after in ("cpu", 3000, 4000), ("samples", 2, 1):
        assert sum(page.stacks(metric, steps=(0, second)).values()) == before
        assert sum(page.stacks(metric, steps=(second, second + 1)).values()) == after


@pytest.mark.parametrize("fields", ["comm,ip,sym", "comm,ip,sym,dso", "comm,tid,time,ip,sym"])
def test_the_fewest_fields_count_every_sample(module_dprof, chains, fields):
    expected = perf_report(module_dprof, chains, "sym")["cpu-clock"]
    samples = selves(module_dprof, perf(module_dprof, "script", "-i", chains, "-F", fields))
    assert samples["early"] == expected["early"][0]
    assert samples.total() == sum(count for count, _ in expected.values())


def test_the_advised_fields_are_enough_without_chains(module_dprof, flat):
    assert selves(module_dprof, perf(module_dprof, "script", "-i", flat, "-F",
                                     "comm,tid,time,ip,sym"))["early"]


def one_sample(event):
    return f"app 1 1.0: 2000000 {event}:\n\t20 leaf (/app)\n\t10 main (/app)\n".encode()


@pytest.mark.parametrize("event, line", [
    *((name, "2.00 ms, sampled every 2.00 ms")
      for name in ("wall", "off-cpu", "time", "syscall-time")),
    *((name, "1.91 MiB, sampled every 1.91 MiB") for name in ("alloc-bytes", "peak-bytes")),
    *((name, "2,000,000, sampled every 2,000,000 events") for name in ("cycles", "live-count"))])
def test_dprofs_own_metrics_get_their_units_back(dprof, event, line):
    assert f"{event}: {line}\n" in dprof.run("info", "-i", "-", input=one_sample(event)).out


@pytest.mark.parametrize("event", ["live-bytes", "peak-bytes"])
def test_an_exported_heap_claims_no_moment(dprof, event):
    assert f"\n{event}: 1.91 MiB\n" in dprof.run("report", "-i", "-", input=one_sample(event)).out


def test_annotate_says_why_there_is_no_code(dprof):
    out = dprof.run("annotate", "main", "-i", "-", input=one_sample("cycles")).out
    assert "no mappings or build IDs" in out and "--sysroot" not in out
    assert "10  leads to <leaf>" in out
