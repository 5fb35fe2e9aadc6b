"""The calls in order of time, on traces whose calls are known by construction."""
import os
import random
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import ROOT, TIMEOUT_S, missing
from test_tui import Browser, squeeze, watched

# The second thread's record comes after the first's, though its calls lie among those.
SERVER = """\
calls 0 10 10 main 100>main 100>parse 100>strlen@libc.so.6 50< 650< 1000>#work 500>- 3000000< \
500< 100>throws 10>deeper 10! 10! 100~coroutine 20< 2000000000<
calls 0 10 11 helper 250>poll 200< 1000>hash 10<
"""


@pytest.fixture
def make(dprof):
    tool = Path(os.environ.get("DPROF") or ROOT / "build/dprof").with_name("make-trace")
    if not tool.is_file():
        missing(f"{tool} does not exist; run make test-e2e")

    def write(text, start="unsampled\ntracing 0 0\n"):
        path = dprof.folder / "dprof.data"
        with path.open("wb") as file:
            subprocess.run([tool], stdout=file, check=True, input=(start + text).encode())
        return path
    return write


def calls_in(text):
    return [line.split("| ", 1)[1] for line in text.splitlines() if "| " in line]


def test_the_whole_sequence(dprof, make):
    path = make(SERVER)
    expected = """\
   DURATION     TID   FUNCTION
                 10 | main() {
                 10 |   parse() {
     200 ns      11 | poll();
      50 ns      10 |     strlen();
     800 ns      10 |   } /* parse */
      10 ns      11 | hash();
                 10 |   region "work" {
   3.000 ms      10 |     [off cpu]
   3.001 ms      10 |   } /* region "work" */
                 10 |   throws() {
      10 ns      10 |     deeper(); /* left without return */
      30 ns      10 |   } /* throws: left without return */
      20 ns      10 |   coroutine(); /* resumed */
   2.003 s       10 | } /* main */
"""
    assert dprof.run("replay").out == expected
    assert dprof.run("replay", "-i", "-", input=path.read_bytes()).out == expected


@pytest.mark.parametrize("options, expected", [
    ("--depth 1", ["main();", "poll();", "hash();"]),
    ("--comm helper", ["poll();", "hash();"]),
    ("--min-time 3001us", ["main() {", '  region "work";', "} /* main */"]),
    ("--focus parse --depth 1", ["main() {", "  parse();", "} /* main */"]),
    ("--focus strlen --hide main", ["parse() {", "  strlen();", "} /* parse */"]),
    ("--ignore main|poll", ["hash();"]),
    ("--tid 10 --time 320ns-400ns", [
        "main() { /* began earlier */", "  parse() { /* began earlier */",
        "    strlen(); /* began earlier */", "  } /* parse: goes on */", "} /* main: goes on */"]),
])
def test_selection(dprof, make, options, expected):
    make(SERVER)
    assert calls_in(dprof.run("replay", *options.split()).out) == expected


@dataclass
class Call:
    name: str
    start: int
    end: int = 0
    callees: list = field(default_factory=list)


def random_threads(rng, count, operations):
    """Returns each thread's outermost calls, and their records, which overlap and come late."""
    threads, records = {}, []
    for tid in range(10, 10 + count):
        stack, time, ops = [Call("", 0)], 0, []
        threads[tid] = stack[0].callees
        began = 0
        for done in range(operations + 100):
            if done >= operations and len(stack) == 1:
                break
            # No two threads ever act at the same time.
            gap = count * rng.choice([1, 1, 2, 5, 40]) + (0 if time else tid - 10)
            time += gap
            if done < operations and rng.randrange(12) >= len(stack) - 1:
                stack.append(Call(rng.choice("abcdefgh"), time))
                stack[-2].callees.append(stack[-1])
                ops.append(f"{gap}>{stack[-1].name}@lib.so")
            else:
                stack.pop().end = time
                ops.append(f"{gap}<")
            if rng.randrange(300) == 0 or (done >= operations - 1 and len(stack) == 1):
                records.append((time + (tid - 10) * 5000,
                                f"calls {began} 10 {tid} t{tid} {' '.join(ops)}\n"))
                began, ops = time, []
    return threads, "".join(line + "segment\n" * (rng.randrange(100) == 0)
                            for _, line in sorted(records))


def model(calls, level=0, counted=0, focus="", ignore="", hide="", depth=0, least=0):
    """The time and text of one thread's lines."""
    lines = []
    for call in calls:
        if call.name == ignore:
            continue
        left = "" if call.name == focus else focus
        shown = call.name != hide
        below = counted + (shown and not left)
        inner = [] if depth and below == depth else model(
            call.callees, level + shown, below, left, ignore, hide, depth, least)
        indent = "  " * level
        if not shown:
            lines += inner
        elif inner:
            lines += [(call.start, f"{indent}{call.name}() {{"), *inner,
                      (call.end, f"{indent}}} /* {call.name} */")]
        elif not left and call.end - call.start >= least:
            lines.append((call.start, f"{indent}{call.name}();"))
    return lines


def timed_lines(text):
    return [(int(seconds + fraction), int(tid), code) for seconds, fraction, tid, code
            in re.findall(r"^ *(\d+)\.(\d{9}) .* (\d+) \| (.*)", text, re.MULTILINE)]


@pytest.mark.parametrize("options, rules", [
    ("", {}),
    ("--depth 7", {"depth": 7}),
    ("--hide ^a$ --ignore ^b$", {"hide": "a", "ignore": "b"}),
    ("--min-time 300ns", {"least": 300}),
    ("--focus ^c$ --depth 2 --min-time 30ns", {"focus": "c", "depth": 2, "least": 30}),
])
def test_random_threads_agree_with_a_model(dprof, make, options, rules):
    threads, text = random_threads(random.Random(1), 4, 15000)
    make(text)
    lines = timed_lines(dprof.run("replay", "--timestamps", *options.split()).out)
    expected = sorted((time, tid, code) for tid, calls in threads.items()
                      for time, code in model(calls, **rules))
    if "focus" in rules:  # the way to a call may come late, but only beside other threads
        lines.sort(key=lambda line: line[1])
        expected.sort(key=lambda line: line[1])
    assert lines == expected


def outermost(calls, name, callers=()):
    for call in calls:
        if call.name == name:
            yield call, callers
        else:
            yield from outermost(call.callees, name, (call.name, *callers))


def test_the_slowest_calls_of_random_threads(dprof, make):
    threads, text = random_threads(random.Random(2), 4, 30000)
    make(text)
    found = sorted((call.start - call.end, call.start, tid, call, callers)
                   for tid, calls in threads.items() for call, callers in outermost(calls, "d"))
    title, *parts = dprof.run("replay", "--slowest", 30, "d", "--timestamps").out.split("\n\n")
    assert title == f"The slowest 30 of {len(found):,} calls of d" and len(parts) == 30
    for rank, (part, (_, start, tid, call, callers)) in enumerate(zip(parts, found), 1):
        assert re.match(rf"#{rank}: .* in thread {tid} \(t{tid}\), from 0.{start:09}s\n", part)
        assert not callers or f"\ncalled by {' < '.join(callers)}\n" in part
        assert timed_lines(part) == [(time, tid, code) for time, code in model([call])]


def test_the_slowest_calls_are_chosen_by_the_selection(dprof, make):
    make("calls 0 1 1 main 1>main 1>serve 900< 1>serve 1>log 1< 1>query 500< 1< 1>serve 70< 1<\n")
    assert calls_in(dprof.run("replay", "--slowest", 1, "serv", "--focus", "query").out) == [
        "serve() {", "  log();", "  query();", "} /* serve */"]
    assert "#1: 504 ns" in dprof.run("replay", "--slowest", 1, "serve", "--time", "5ns-1us").out
    assert "no calls of a function named 'serfe'; did you mean 'serve'" in dprof.error(
        "replay", "--slowest", 1, "serfe")
    assert "needs a function" in dprof.error("replay", "--slowest", 1, status=2)
    assert "--focus" in dprof.error("replay", "serve", status=2)


def test_a_long_wait_does_not_hold_up_other_threads(dprof, make):
    make("calls 0 1 2 idle 1>read 1000000<\ncalls 5 1 1 main" + " 1>f 1<" * 3000 + "\n")
    assert calls_in(dprof.run("replay").out) == ["read() {", *["f();"] * 3000, "} /* read */"]


def test_deep_calls_stay_narrow(dprof, make):
    make("calls 0 1 1 main" + " 1>f" * 100000 + " 1<" * 100000 + "\n")
    for options in [], ["--min-time", "1ns"]:
        lines = calls_in(dprof.run("replay", *options).out)
        assert len(lines) == 199999 and max(map(len, lines)) < 60
        assert lines[19:22] == [" " * 38 + "f() {", "<21> f() {", "<22>   f() {"]


def test_calls_go_on_through_segments_and_new_names(dprof, make):
    make("calls 0 1 1 old 1< 1>main 1>f\nsegment\ncalls 2 1 1 new 0^main 1^f 5< 1>g 1<\n")
    assert calls_in(dprof.run("replay").out) == [
        "main() {", "  f();", "  g();", "} /* main: unfinished */"]
    assert calls_in(dprof.run("replay", "--comm", "new").out)[:2] == ["main() {", "  g();"]


def test_a_crash_ends_with_its_stack_whatever_is_selected(dprof, make):
    make("calls 0 1 1 app 1>main 1>load 1< 1>parse 1>scan 1? 0? 0?\nkilled 11\n")
    assert dprof.run("replay", "--depth", 1).out.endswith("""main(); /* unfinished */

The command died of SIGSEGV (Segmentation fault).

The stack of thread 1 (app), innermost first:
  #0  scan
  #1  parse
  #2  main
""")


def test_names_are_escaped(dprof, make):
    make("calls 0 1 1 \x1b[2J 1>a\x1b[2J 1>#b\x07 1? 0?\nkilled 6\n")
    for options in [], ["--slowest", 1, "a"]:
        text = dprof.run("replay", *options).out
        assert r"a\x1b[2J() {" in text and not re.search("[\x1b\x07]", text)


def test_traces_and_selections_without_calls(dprof, make):
    make("0 1 1 main 5 main\n", start="")
    assert "record with --calls" in dprof.error("replay")
    make("tracing 1 0\ncount 1 1 5 main f\n", start="")
    assert "only counted" in dprof.error("replay")
    make("tracing 0 0\ncount 1 1 5 main f\n", start="")  # as for OCaml
    assert "only counted" in dprof.error("replay") and dprof.info()["calls_count_only"]
    make("tracing 0 0\n", start="")
    assert "Function" not in dprof.run("report").out
    make(SERVER)
    assert "bogus" in dprof.error("replay", "--metric", "bogus")
    assert "record with --heap" in dprof.error("replay", "--at", "1ms")
    assert dprof.run("replay", "--min-time", 0).out == dprof.run("replay").out
    result = dprof.run("replay", "--focus", "nothing")
    assert not result.out and "no function fits" in result.err


def test_a_cut_or_damaged_trace_is_shown_up_to_there(dprof, make):
    path = make("fib 25\n")
    whole, data = calls_in(dprof.run("replay").out), path.read_bytes()
    middle = len(data) // 2
    for spoilt, note in ((data[:middle], "cut short"),
                         (data[:middle] + bytes(8) + data[middle + 8:], "damaged")):
        path.write_bytes(spoilt)
        result = dprof.run("replay")
        assert calls_in(result.out)[:50000] == whole[:50000] and note in result.err
        assert result.out.endswith("| } /* fib: unfinished */\n")


def test_a_closed_pipe_ends_it_quietly(dprof, make):
    make("fib 30\n")
    process = dprof.start("replay")
    assert b"FUNCTION" in process.stdout.readline()
    process.stdout.close()
    assert process.wait(TIMEOUT_S) in (0, -13) and not process.stderr.read()


def test_the_pager_and_colour(dprof, make):
    make("fib 30\n")
    paged = dprof.on_terminal("replay", env={"PAGER": "head -3 | sed s/^/paged/"}).out
    assert paged.count("paged") == 3 and "\x1b[" in paged
    plain = dprof.on_terminal("replay", "--depth", 1, "--no-pager",
                              env={"PAGER": "false", "NO_COLOR": "1"}).out
    assert calls_in(plain) == ["fib();"] and "\x1b[0m" not in plain
    assert "--no-pager" in dprof.on_terminal("replay", env={"PAGER": "./absent"}, status=1).out


def browse(dprof, **size):
    browser = Browser(dprof, watched("dprof tui"), env={"TERM": "tmux-256color"}, **size)
    browser.shows("? keys")
    browser.keys("0").shows("Duration Thread")
    return browser


def rows_of(screen):
    return [re.split("[|│] ", row, 1)[1] for row in squeeze(screen).split("\n")[3:-3] if row]


def test_the_browser_folds_searches_and_selects(dprof, make):
    make(SERVER)
    whole = calls_in(dprof.run("replay").out)
    browser = browse(dprof)
    browser.until(lambda screen: rows_of(screen) == [line.strip() for line in whole])
    browser.keys("j %").shows("5/14")
    browser.keys("Enter").shows("800 ns", "2/14")
    screen = browser.until(lambda screen: "strlen" not in screen)
    assert rows_of(screen)[2:4] == ["poll();", "hash();"]
    browser.keys("Right").shows("strlen();")
    browser.keys("/ d e e p Enter").is_on("deeper", "11/14")
    browser.keys("Left").is_on("throws", "10/14")
    browser.keys("-").shows("throws();", "to depth 2")
    browser.keys("*").shows("deeper();", "10/14")
    browser.keys("f").until(lambda screen: len(rows_of(screen)) == 5)
    browser.keys("q").has_restored_terminal(0)


def test_the_browser_goes_far_and_back(dprof, make):
    threads, text = random_threads(random.Random(3), 3, 40000)
    make(text)
    lines = [code.strip() for _, code in sorted(
        line for calls in threads.values() for line in model(calls))]
    count, height = len(lines), 19
    browser = browse(dprof)
    browser.keys("G").shows(f"{count}/{count}")
    browser.until(lambda screen: rows_of(screen) == lines[-height:])
    back = 300 * (height - 1)
    browser.keys("PPage " * 300).shows(f"{count - back}/{count}")
    browser.until(lambda screen: rows_of(screen) == lines[-back - height:-back])
    browser.keys("g " + "NPage " * 300).shows(f" {back + 1}/{count}")
    browser.until(lambda screen: rows_of(screen) == lines[back:back + height])


def test_the_browser_under_random_keys(dprof, make):
    make(random_threads(random.Random(4), 3, 8000)[1])
    browser = browse(dprof, columns=100)
    dice = random.Random(1)
    keys = [*"jjjjkkhhhll  gG%%-*nN\r\r\r\002", "/c\r", "/zz\r", "f", "H", "U0", "t1us-\r"]
    browser.press("-l", "--", "".join(dice.choices(keys, k=1000)) + "q")
    browser.has_restored_terminal(0)
