"""The browser, in a real terminal, on traces whose names and costs are known by construction."""
import os
import random
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from harness import ROOT, SANITIZER_REPORT, missing
from tmux import Tmux

PATIENCE_S = 30
# The second, pid, tid, thread, milliseconds and stack.
TRACE = """\
0 10 10 main 400 main;run;parse;scan
0 10 10 main 100 main;run;parse
1 10 10 main 200 main;run;check;walk;walk;walk;hash
1 10 10 main 50 main;report
2 10 11 helper 150 worker;compress
2 10 11 helper 100 worker;hash
"""
FIRST_PLACE = "4/7"  # the last of the first screen to be drawn
LONG_NAME = "first::" + "middle::" * 40 + "last"
ODD_NAMES = [LONG_NAME, "関数" * 40, "e\u0301té", "a\x1b]owned\x07\x1b[2Jb", "%s%n", "bad\udcff"]


@pytest.fixture(scope="module")
def traces(public_folder):
    tool = Path(os.environ.get("DPROF") or ROOT / "build/dprof").with_name("make-trace")
    if not tool.is_file():
        missing(f"{tool} does not exist; run make test-e2e")
    texts = {
        "plain": TRACE,
        "before": TRACE.replace("400", "100").replace("compress", "gone"),
        "odd": "".join(f"0 1 1 \x1b[2J {9 - i} main;{name}\n" for i, name in enumerate(ODD_NAMES)),
        "long": "".join(f"0 1 1 main {100 - i} f{i}\n" for i in range(100)),
        "empty": "",
    }
    paths = {name: public_folder / f"tui-{name}.data" for name in [*texts, "large"]}
    for name, path in paths.items():
        with path.open("wb") as file:
            subprocess.run([tool] if name in texts else [tool, "3000"], stdout=file, check=True,
                           input=texts.get(name, "").encode(errors="surrogateescape"))
    return paths


class Browser(Tmux):
    """Each check waits until it holds, since keys take effect in their own time."""

    def until(self, holds, *options):
        deadline = time.monotonic() + PATIENCE_S
        while not holds(screen := self.screen(*options)):
            assert time.monotonic() < deadline and not SANITIZER_REPORT.search(screen), screen
            time.sleep(0.01)
        return screen

    def keys(self, keys):
        self.press(*keys.split())
        return self

    def shows(self, *texts):
        return self.until(lambda screen: all(text in squeeze(screen) for text in texts))

    def lists(self, *rows):
        self.until(lambda screen: tuple(filter(None, squeeze(screen).split("\n")[3:-3])) == rows)

    def is_on(self, function, view=""):
        self.until(lambda screen: screen.splitlines()[-2].split()[:1] == [function]
                   and view in squeeze(screen))

    def mouse(self, x, y, button=0):
        """Clicks or turns the wheel, in the encoding that was asked for."""
        if self.run("display", "-p", "#{mouse_sgr_flag}").strip() == "1":
            press, release = (f"\x1b[<{button};{x + 1};{y + 1}{end}".encode() for end in "Mm")
        else:
            press, release = (b"\x1b[M" + bytes([32 + n, 33 + x, 33 + y]) for n in (button, 3))
        self.press("-H", *(press if button else press + release).hex(" ").split())
        return self

    def resize(self, columns, rows):
        self.run("resize-window", "-x", columns, "-y", rows)

    def has_modes(self, modes):
        flags = "#{alternate_on}#{mouse_any_flag}#{cursor_flag}"
        self.until(lambda _: self.run("display", "-p", flags).strip() == modes)

    def has_restored_terminal(self, status):
        self.shows(f"status {status}, same settings")
        self.has_modes("001")


def squeeze(screen):
    return "\n".join(" ".join(line.split()) for line in screen.split("\n"))


def watched(command):
    return (f'trap : INT; was=$(stty -g); {command}; status=$?; '
            '[ "$was" = "$(stty -g)" ] && echo "status $status, same settings"')


@pytest.fixture
def browse(dprof, traces):
    def start(trace="plain", *options, command="dprof tui -i {}", ready="? keys", env=None, **size):
        words = shlex.join(map(str, [traces.get(trace, trace), *options]))
        browser = Browser(dprof, watched(command.format(words)),
                          env={"TERM": "tmux-256color"} | (env or {}), **size)
        browser.shows(ready)
        return browser
    return start


def test_the_manual_and_the_help_list_the_same_keys(dprof, browse):
    listed = [tuple(line.split("\t")) for line in dprof.run("tui", "--list-keys").out.splitlines()]
    page = (ROOT / "man/dprof-tui.1").read_text().replace("\\-", "-")
    sections = page.split(".SH KEYS\n")[1].split(".SH ")[0].split(".SS ")[1:]
    assert [(section.split("\n")[0], *entry) for section in sections
            for entry in re.findall(r"\.TP\n\.B (.*)\n(.*)", section)] == listed
    browser = browse(rows=60)
    browser.keys("? C-l").shows(*(f"{keys} {meaning}" for _, keys, meaning in listed))
    browser.keys("q").is_on("scan")


def test_the_first_screen(browse):
    assert browse(ready=FIRST_PLACE).screen() == """\
 1 Tree  2 Inverted  3 Functions  4 Callers  5 Flame  6 Code  7 Threads  8 Info
 cpu: 1.00 s in 1,000 samples
           ↓Total   Self  Each function, then its callees
  75.0%    750 ms         ▾ main
  70.0%    700 ms         ├─▾ run
  50.0%    500 ms  10.0%  │ ├─▾ parse
  40.0%    400 ms  40.0%  │ │ · scan
  20.0%    200 ms         │ └─▸ check
   5.0%   50.0 ms   5.0%  └─· report
  25.0%    250 ms         ▸ worker
""" + "\n" * 12 + """\
 scan  [jit]
 ? keys  Enter open  * hot path  / search  f focus  a code  u back  q quit  4/7
"""


def test_every_view_keeps_the_function(browse):
    browser = browse()
    browser.keys("/hash Enter Tab").lists(
        "40.0% 400 ms ▸ scan", "30.0% 300 ms ▸ hash", "15.0% 150 ms ▸ compress",
        "10.0% 100 ms ▸ parse", "5.0% 50.0 ms ▸ report")
    browser.is_on("hash")
    browser.keys("Tab").is_on("hash", "↓Self Function\n40.0% 400 ms 40.0% scan\n")
    browser.keys("Tab").lists("30.0% 300 ms ▾ Callers of hash", "20.0% 200 ms ├─▸ walk",
                              "10.0% 100 ms └─· worker", "30.0% 300 ms 30.0% · Callees of hash")
    browser.keys("Tab").is_on("hash", "Total 20.0% (200 ms) Self 20.0%")
    browser.keys("Tab").is_on("hash", "100% is 300 ms, 30.0% of all")
    browser.keys("Tab").lists("100.0% 1.00 s pid 10 app", "75.0% 750 ms tid 10 main",
                              "25.0% 250 ms tid 11 helper")
    browser.keys("Tab").shows("command ./app", "2 threads of 1 process")
    browser.keys("Tab").is_on("hash", "then its callees")
    browser.keys("BTab").shows("The recording")


def test_expanding_and_collapsing(browse):
    browser = browse()
    browser.keys("Left").is_on("parse")
    browser.keys("h").shows("▸ parse")
    browser.keys("j Right").shows("▾ check", "▸ walk")
    browser.keys("*").is_on("hash")
    browser.keys("-").lists("75.0% 750 ms ▸ main", "25.0% 250 ms ▸ worker")
    browser.keys("Down Enter l").is_on("compress")


@pytest.mark.parametrize("term", ["tmux-256color", "xterm-256color"])
def test_paging_and_the_mouse(browse, term):
    browser = browse("long", env={"TERM": term})
    for keys, row in [("End", 99), ("k Up", 97), ("PPage", 79), ("C-b", 61), ("g", 0),
                      ("NPage Space C-f", 54), ("G Home", 0)]:
        browser.keys(keys).is_on(f"f{row}")
    browser.mouse(30, 10, button=65).is_on("f3")
    browser.mouse(30, 10, button=64).mouse(30, 10).is_on("f7")
    browser.mouse(25, 0).is_on("f7", "↓Self Function")
    browser.mouse(30, 10).shows("Callers of f7")


def test_an_unknown_key_does_nothing(browse):
    browser = browse()
    browser.press("-l", "\x1b[3;99Hk")
    browser.is_on("parse", "\ncpu: 1.00 s in")


def test_search(browse):
    browser = browse()
    browser.keys("/co").is_on("compress")
    browser.keys("x").shows("no match for 'cox'")
    browser.keys("Escape").is_on("scan", "? keys")
    browser.keys("/hasx BSpace Enter").is_on("hash", "9/13")
    browser.keys("n").is_on("hash", "13/13")
    browser.keys("n").is_on("hash", "9/13")
    browser.keys("N").is_on("hash", "13/13")
    browser.keys("3 /REP").shows("no match")
    browser.keys("C-u rep Enter").is_on("report")


def test_selecting_and_going_back(browse):
    browser = browse()
    first = browser.shows(FIRST_PLACE)
    browser.keys("/hash Enter f").shows("[focus hash] cpu: 300 ms selected, 30.0% of 1.00 s")
    browser.keys("r").until(lambda screen: "[folded]" in screen and screen.count("walk") == 1)
    browser.keys("k H").until(lambda screen: "[hide walk]" in screen and "▾ walk" not in screen)
    browser.keys("c").shows("Callers of hash")
    browser.keys("u u u").until(lambda screen: screen.count("▾ walk") == 3)
    browser.keys("/worker Enter x").shows("[ignore worker]", "200 ms selected")
    browser.keys("U").is_on("hash", "\ncpu: 1.00 s in")
    browser.keys("BSpace").shows("nothing to go back to")
    browser.keys("- *").until(lambda screen: screen == first)


def test_going_back_among_callers(browse):
    browser = browse()
    browser.keys("c k Enter").shows("Callers of parse")
    browser.keys("u").shows("Callers of scan")
    browser.keys("k m").shows("samples: 1,000", "Callers of scan")


def test_sorting_and_grouping(browse):
    browser = browse()
    browser.keys("s").shows("↓Self", "▾ main\n5.0% 50.0 ms 5.0% ├─· report")
    browser.keys("s").shows("↓Each function", "├─▸ check")
    browser.keys("3 s").shows("↓Total Self Function\n75.0% 750 ms main\n70.0% 700 ms run")
    browser.keys("v v v").lists("100.0% 1.00 s 100.0% [jit]")


def test_choosing_a_metric_a_thread_and_a_time(browse):
    browser = browse()
    browser.keys("m").shows("samples: 1,000", "75.0% 750 ▾ main")
    browser.keys("m 7 G Enter").shows("[thread helper]", "100.0% 250 ms ▾ worker")
    browser.keys("u").shows("tid 10 main")
    browser.keys("1 t 1s-2s Enter").shows("[time 1.00 s to 2.00 s]", "100.0% 250 ms ▾ main")
    browser.keys("t soon Enter").shows("'soon'")
    browser.keys("t 9s- Enter").shows("Nothing is selected; u goes back")
    browser.keys("u u").shows("75.0% 750 ms ▾ main")


def test_the_flame_graph(browse):
    browser = browse(env={"NO_COLOR": "1"})

    def boxes(*widths):
        return "".join(f"▏{name}".ljust(width, "·") for name, width in widths)
    browser.keys("5").shows("\n".join([boxes(("all", 80)), boxes(("main", 60), ("worker", 20))]))
    browser.keys("k l").is_on("check")
    browser.keys("Enter").shows("[zoomed to 20.0%]", boxes(("hash", 80)))
    browser.keys("-").shows("▏worker")
    browser.mouse(70, 4).is_on("worker")
    browser.mouse(70, 4).shows(boxes(("compress", 48), ("hash", 32)))


def test_code_and_the_editor(dprof, programs, browse):
    dprof.record("--", programs.build("shares.c"))
    editor = dprof.folder / "editor"
    editor.write_text('echo "editing $*"; read answer\n')
    browser = browse("dprof.data", columns=160, env={"EDITOR": f"sh {editor} -x"})
    browser.keys("3 g a").shows("Source and machine code")
    browser.keys("v").shows("Total Source 100%")
    browser.keys("v").shows("Total Machine code 100%")
    browser.keys("e").until(lambda screen: re.search(r"editing -x \+\d+ /\S+\.[ch]\n", screen))
    browser.has_modes("001")
    browser.keys("Enter").shows("Machine code")
    browser.has_modes("110")
    browser.keys("e").until(lambda screen: screen.count("editing") == 2)
    browser.keys("C-c").shows("Machine code", "the editor failed")
    browse().keys("e").shows("no line information")


def test_sizes(browse):
    browser = browse(columns=250, rows=50)
    browser.shows("8 Info ./app", "50.0% 500 ms 10.0% 100 ms █████ │ ├─▾ parse [jit]")
    for columns, rows in [(1, 1), (5, 3), (20, 6), (2, 40)]:
        browser.resize(columns, rows)
        browser.keys("2 3 4 5 6 7 8 ? q 1 w q")
    browser.resize(80, 24)
    expected = browse().shows(FIRST_PLACE)
    browser.until(lambda screen: screen == expected)


def test_odd_names(browse):
    browser = browse("odd", columns=100)
    screen = browser.shows("first::", "::last [jit]", "関数", "e\u0301té", "%s%n", r"a\x1b]owned\x07",
                           r"bad\xff")
    assert "…" in screen and squeeze(screen).count(" [jit]\n") == len(ODD_NAMES) + 2
    browser.keys("j w").until(lambda screen: LONG_NAME in "".join(screen.split()))
    browser.keys("q /関 Enter 5").shows("Total 20.5%")
    browser.keys("7 G Enter").shows("[thread ")


def test_the_c_locale(browse):
    browser = browse("odd", env={"LC_ALL": "C"})
    for key, text in [("1", "|-. first::"), ("5", "|all"), ("8", "The recording")]:
        assert browser.keys(key).shows(text).isascii()


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour(browse, no_color):
    browser = browse(env={"NO_COLOR": no_color})
    for key, text in [("1", "callees"), ("5", "▏all")]:
        browser.keys(key).shows(text)
        screen = browser.screen("-e")
        assert bool(re.search(r"\x1b\[[34][0-8]", screen)) != bool(no_color)


def test_a_base(browse, traces):
    browser = browse("plain", "--base", traces["before"], columns=120)
    browser.shows("700 ms before, 1.00 s after")
    browser.keys("3").shows("400 ms +300 ms* +300 ms* scan", "gone", "compress")
    browser.keys("5").shows("Change +300 ms*")
    browser.keys("7 G Enter").shows("[thread helper]", "250 ms before, 250 ms after")


@pytest.mark.parametrize("keys, status", [("q", 0), ("C-c", 130), ("/a C-c", 130)])
def test_the_terminal_is_restored(browse, keys, status):
    browse().keys(keys).has_restored_terminal(status)


def test_suspending(dprof, browse):
    browser = browse(command=f"set -m; {dprof.binary} tui -i {{}}; echo stopped; read go; fg")
    first = browser.shows(FIRST_PLACE)
    browser.keys("C-z").shows("stopped")
    browser.has_modes("001")
    browser.keys("Enter").until(lambda screen: screen == first)
    browser.keys("Up").is_on("parse")
    browser.has_modes("110")
    browser.mouse(30, 3).is_on("main")
    browser.keys("q").has_restored_terminal(0)


@pytest.mark.parametrize("trace, term, message", [
    ("absent", "xterm", "absent"), ("plain", "dumb", "cannot move"), ("plain", "none", "unknown")])
def test_errors(browse, trace, term, message):
    # ncurses leaks a block when it does not know the terminal.
    env = {"TERM": term, "ASAN_OPTIONS": f"detect_leaks={int(term != 'none')}"}
    browse(trace, env=env, ready=message).has_restored_terminal(1)


def test_without_a_terminal(dprof, traces):
    assert "dprof report" in dprof.error("tui", "-i", traces["plain"])


def test_progress_and_standard_input(browse):
    browser = browse(command="{{ cat {}; read go </dev/tty; }} | dprof tui -i -",
                     ready="dprof: reading")
    browser.keys("Enter").is_on("scan")
    browser.keys("t 1s- Enter").shows("standard input cannot be read again")


@pytest.mark.parametrize("trace, base, size", [
    ("large", None, (100, 30)), ("odd", "plain", (30, 8)), ("plain", "before", (80, 24)),
    ("empty", None, (80, 24))])
def test_random_keys(browse, traces, trace, base, size):
    browser = browse(trace, *(["--base", traces[base]] if base else []),
                     columns=size[0], rows=size[1])
    dice = random.Random(1)
    keys = [*"jjjkhll gG*-nN12345678\t\r\rcasvwefxHrimuuU?", "/a\r", "/1\r", "t1s-\r", "t\r"]
    for _ in range(10):
        browser.press("-l", "--", "".join(dice.choices(keys, k=100)))
        browser.mouse(*map(dice.randrange, size), button=dice.choice([0, 0, 64, 65]))
    browser.keys("1 q").has_restored_terminal(0)
