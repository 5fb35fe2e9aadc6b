"""The page's annotated code, against dprof annotate, objdump and the way listings.c is built."""
import re
import shutil

import pytest

from harness import require
from serving import Served
from test_heap_views import STORY, write

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def program(programs):
    return programs.build("listings.c")


@pytest.fixture(scope="module")
def served(module_dprof, program):
    module_dprof.record(program)
    with Served(module_dprof) as server:
        yield server


def total_of(dprof, label, *options):
    return sum(row["total"] for row in dprof.report("--limit", 0, *options)["rows"]
               if row["name"] == label)


def open_code(browser, served, label, rest="", page=None):
    browser.open(page or served.url, f"view=code&function={served.function(label)}{rest}")
    wait_for(browser, label)


def wait_for(browser, label):
    browser.find(".code-view:not([aria-busy]) .code-title", label)


def share(browser, text):
    """The total of the row with that text, which is left blank where it is the self cost."""
    return float(re.findall(r"([\d.]+)%", browser.text(".code-row", text))[-1])


def cursor(browser):
    return browser.text(".code-cursor")


def test_the_rows_are_those_of_objdump_and_add_up(served, program):
    code = served.code("two_loops")
    listing = served.dprof.run_program(require("objdump"), "--disassemble=two_loops", program).out
    rows = [row for row in code["machine"]["rows"] if row["kind"] == "instruction"]
    assert [row["address"] for row in rows] == re.findall(r"^ +(\w+):\t.*\t", listing, re.MULTILINE)
    assert sum(row.get("total", 0) for row in rows) == code["total"]
    assert code["total"] == total_of(served.dprof, "two_loops")


@pytest.mark.parametrize("selection", [
    {"focus": "first_host"}, {"ignore": "first_host"}, {"focus": "main\nsecond_host"},
    {"metric": "samples"},
])
def test_the_rows_follow_the_selection(served, selection):
    options = [f"--{key}={line}" for key, lines in selection.items() for line in lines.split("\n")]
    total = served.code("only_inlined", **selection)["total"]
    assert 0 < total == total_of(served.dprof, "only_inlined", *options)
    assert total < total_of(served.dprof, "only_inlined")


def test_the_rows_follow_threads_and_steps_of_time(served):
    whole = served.code("two_loops")["total"]
    profile = served.profile()
    own = ".".join(str(i) for i, each in enumerate(profile["threads"]))
    assert served.code("two_loops", threads=own)["total"] == whole
    assert served.code("two_loops", threads=len(profile["threads"]))["total"] == 0
    middle = profile["stepCount"] // 5
    first, rest = (served.code("main", steps=steps)["total"]
                   for steps in (f"0-{middle}", f"{middle}-9999"))
    assert first + rest == served.code("main")["total"]
    assert first == pytest.approx(
        total_of(served.dprof, "main", f"--time=-{middle * profile['step']}ns"), abs=2e6)


def test_a_range_up_to_the_end_has_what_was_held_at_exit(dprof):
    write(dprof, STORY)
    with Served(dprof) as server:
        count = server.profile()["stepCount"]
        assert server.code("leak", metric="live-bytes", steps=f"1-{count}")["total"] == 150


def test_it_opens_on_the_hottest_function_and_switches_modes(browser, served, programs):
    browser.open(served.url).click(".tab", text="Code")
    wait_for(browser, "two_loops")
    assert browser.find_all(".code-is-instruction") and browser.find(".code-arrows path")
    assert 60 < share(browser, "the longer loop") < 90
    browser.screenshot("code-both")
    browser.click(".code-view button", text="Source")
    assert not browser.find_all(".code-is-instruction")
    assert str(programs.line_of("listings.c", "the longer loop")) in cursor(browser)
    assert "the longer loop" in cursor(browser)
    browser.press(".")
    assert "the shorter loop" in cursor(browser) and 10 < share(browser, "the shorter loop") < 40
    browser.click(".code-mark:last-child")
    assert "the longer loop" in cursor(browser)
    browser.press("*", ",", "down")
    assert "a line without code" in cursor(browser)
    browser.click(".code-view button", text="Machine code")
    assert browser.find_all(".code-is-instruction") and not browser.find_all(".code-is-source")
    browser.back()
    browser.find(".code-source .code-cursor", "a line without code")


@pytest.mark.parametrize("mode", ["both", "machine"])
def test_a_jump_leads_to_its_target(browser, served, mode):
    open_code(browser, served, "two_loops", f"&code={mode}")
    for follow in (lambda: browser.press("enter"), lambda: browser.click(".code-cursor button")):
        browser.click(".code-row:has(.code-jump)")
        target = re.search(r"j\w+ +0x(\w+)", cursor(browser))[1]
        follow()
        assert browser.text(".code-cursor .code-place") == target


def test_a_callee_is_a_link_and_back_returns_to_the_call(browser, served):
    open_code(browser, served, "main")
    browser.click(".code-is-instruction .code-callee", text="first_host")
    wait_for(browser, "first_host")
    browser.find(".code-row", "the inlined loop")
    browser.back()
    wait_for(browser, "main")
    assert "first_host" in cursor(browser)


def test_the_view_follows_the_selection(browser, served):
    open_code(browser, served, "only_inlined")
    assert len(browser.find_all(".code-is-heading", "inlined in")) == 2
    open_code(browser, served, "only_inlined", "&ignore=first_host")
    assert browser.texts(".code-is-heading") == ["inlined in second_host"]
    open_code(browser, served, "two_loops", "&focus=first_host")
    assert "It has no cpu in this selection" in browser.text(".code-message")
    start = served.profile()["duration"]
    open_code(browser, served, "two_loops", f"&time={start * 9 // 10}-{start}")
    browser.find(".code-message")


def test_the_search_finds_a_row(browser, served):
    open_code(browser, served, "two_loops", "&code=source")
    browser.press("/")
    browser.type("Without Code")
    browser.find(".code-match.code-cursor", "a line without code")


def test_a_file_holds_the_costliest_and_says_so_for_others(browser, served):
    page = served.dprof.folder / "page.html"
    served.dprof.run("flame", "-o", page)
    open_code(browser, served, "main", page=page)
    assert "use dprof serve" in browser.text(".code-message")
    browser.click(".code-message button", text="two_loops")
    wait_for(browser, "two_loops")
    assert 60 < share(browser, "the longer loop") < 90 and not browser.find_all(".code-note")
    open_code(browser, served, "two_loops", "&ignore=split", page=page)
    assert "ignore what is selected" in browser.text(".code-note")


def test_source_stays_text_and_only_the_functions_lines_are_given(browser, served, programs):
    folder = served.dprof.folder / "moved"
    folder.mkdir()
    source = shutil.copy(programs.sources / "listings.c", folder / "listings.c")
    source.write_text(source.read_text().replace("a line without code", f"{MARKUP}\x1b\u202e"))
    with Served(served.dprof, "--source-dir", folder) as server:
        assert "the cold call" not in str(server.code("two_loops"))
        open_code(browser, server, "two_loops", "&code=source")
        browser.find(".code-text", MARKUP + r"\x1b\xe2\x80\xae")
        assert "newer than the binary" in browser.text(".code-note")


def test_it_says_when_the_server_has_gone(browser, served):
    with Served(served.dprof) as server:
        browser.open(server.url).find(".tab", "Code")
    browser.click(".tab", text="Code")
    browser.find(".code-message", "does not answer")
    assert all("ERR_CONNECTION" in error for error in browser.take_errors())


def test_a_file_gives_no_remedy_that_would_fail(dprof, browser):
    (dprof.folder / "stacks.folded").write_text("main;leaf 7\n")
    dprof.run("flame", "-i", "stacks.folded", "-o", "page.html")
    message = browser.open(dprof.folder / "page.html", "view=code").text(".code-message")
    assert "names no source file" in message and "dprof serve" not in message
