"""Folded stacks as input."""
import re

import pytest

from saved_text import SAVED_AS

CLEAN = """\
[truncated];résumé 3
main;operator new(unsigned long);inner_[i] 20
main;read;vfs_read_[k];copy_[i] 5
main;run (app.py:12) 100
main;run (app.py:12);JS:*loop a.js:1:2_[j] 7
"""


def export(dprof, text, *options):
    data = text.encode() if isinstance(text, str) else text
    return dprof.run("export", "--format", "folded", "-i", "-", *options, input=data).out


def report(dprof, text, *options):
    return dprof.report("-i", "-", *options, input=text.encode())


def test_the_text_comes_back_as_it_was(dprof):
    assert export(dprof, CLEAN) == CLEAN


def test_large_counts_keep_to_their_columns(dprof):
    (dprof.folder / "before").write_text("main;small 7\nmain;large 12000000\n")
    (dprof.folder / "after").write_text("main;small 9\nmain;large 1156156155\n")
    for command, figures in [("report -i after", ["1.16 G"] * 2),
                             ("diff before after", ["12.0 M", "1.16 G", "+1.14 G"])]:
        lines = dprof.run(*command.split()).out.splitlines()
        small, large = (next(line for line in lines if line.endswith(name))
                        for name in ("small", "large"))
        assert len(small) == len(large)
        assert re.findall(r"\S+ [MG]\b", large)[:len(figures)] == figures


def test_a_recording_makes_the_round_trip(dprof, programs):
    dprof.record(programs.build("shares.c"))
    text = dprof.run("export", "--format", "folded", "--by", "thread").out
    assert "mix_[i]" in text
    assert export(dprof, text) == text


def test_counts_compare_with_a_recordings_samples(dprof, programs):
    dprof.record(programs.build("shares.c"))
    dprof.run("export", "--format=folded", "--metric=samples", "--no-inline", "-o", "plain.txt")
    for sides in (["plain.txt", "dprof.data"], ["dprof.data", "plain.txt"]):
        out = dprof.run("diff", *sides)
        assert "plain.txt has no inlined functions" in out.out + out.err
        changes = dprof.run("export", "--format=folded", "--base", sides[0], "-i", sides[1]).out
        counts = [line.split()[-2:] for line in changes.splitlines()]
        assert counts and all(before == after for before, after in counts)


def test_marks_become_modules_and_inlining(dprof):
    rows = {row["name"]: (row["module"], row["inlined"]) for row in report(dprof, CLEAN)["rows"]}
    assert rows["vfs_read"] == ("[kernel]", False)
    assert rows["copy"] == ("[kernel]", True)
    assert rows["JS:*loop a.js:1:2"] == ("[jit]", False)
    assert "main;read;vfs_read_[k] 5\n" in export(dprof, CLEAN, "--no-inline")


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_as_people_save_it(dprof, way):
    assert export(dprof, SAVED_AS[way](CLEAN)) == CLEAN


@pytest.mark.parametrize("text, expected", [
    ("a;b\t3\na;c   4\n", "a;b 3\na;c 4\n"),
    ("a;b 3.0\na;c 1.5e3\na;d 200E-2\na;e +1.\n", "a;b 3\na;c 1500\na;d 2\na;e 1\n"),
    ("a;bc 1\na;b 2\na 3\na;b;c 4\na;bc 5\nab 6\n", "a 3\na;b 2\na;b;c 4\na;bc 6\nab 6\n"),
    ("a;b; 1\na;;b 2\n 3\n", "[unknown] 3\na;[unknown];b 2\na;b 1\n"),
    ("a;b 0\na;c 9223372036854775807\n", "a;c 9223372036854775807\n"),
    ("a;worker 1 10\na;b 5\n", "a;b 5\na;worker_1 10\n"),
    ("a 12 1.5: b;c 3\n", "a 12 1.5: b;c 3\n"),
    ("\ufeffa 1\n\ufeffa 2\n", "a 3\n"),
])
def test_spellings(dprof, text, expected):
    assert export(dprof, text) == expected


def test_decimal_counts_keep_their_total_and_their_shares(dprof):
    text = "".join(f"a;f{i} 0.4\n" for i in range(100)) + "".join(
        f"b;f{i} 0.6\n" for i in range(100))
    rounded = report(dprof, text, "--limit", 0)
    totals = {row["name"]: row["total"] for row in rounded["rows"]}
    assert (rounded["total"], totals["a"], totals["b"]) == (100, 40, 60)
    assert "--metric thousandths" in rounded["notes"][0]
    assert "a;f7 400\n" in export(dprof, text, "--metric", "thousandths")


def test_counts_that_would_round_to_nothing_keep_their_decimals(dprof):
    assert export(dprof, "a 0.0001\nb 0.25\n") == "a 100\nb 250000\n"


def test_two_columns_are_a_comparison(dprof):
    text = "main;gone 300 0\nmain;grew 1000 2000\nmain;new 0 50\n"
    assert export(dprof, text) == text
    assert "1,300 before, 2,050 after" in dprof.run("report", "-i", "-", input=text.encode()).out
    (dprof.folder / "both").write_text(text)
    (dprof.folder / "one").write_text(CLEAN)
    for pair in (("both", "one"), ("one", "both")):
        assert "both is a comparison already" in dprof.error("diff", *pair)


def test_a_stack_that_is_taken_for_a_comment_is_noted(dprof):
    result = report(dprof, "a;b 1\n#a;c 2\n")
    assert result["total"] == 1
    assert "line 2" in result["notes"][0]


def test_an_exported_stack_is_never_a_comment(dprof):
    text = export(dprof, "a;#b;c 1\na; d 2\n", "--hide", "^a$")
    assert text == "\\x20d 2\n\\x23b;c 1\n"


REFUSALS = {
    "no count": ("a;b 1\n\na;c\n", "line 3: it ends in 'a;c', which is no count"),
    "title": ("My profile\na;b 1\n", "line 1: it ends in 'profile', which is no count"),
    "comma": ("a;b 1,234\n", "line 1: the comma in the count '1,234'"),
    "negative": ("a;b 1\na;c -2\n", "line 2: the count '-2' is negative"),
    "two points": ("a;b 1.2.3\n", "line 1: the count '1.2.3' is not a number"),
    "large": ("a;b 1e19\n", "line 1: the count '1e19' is past the limit"),
    "large sum": ("a 9223372036854775807\nb 1\n", "line 2: the counts add up to more than"),
    "columns": ("a 1 2\nb 3 4\nc 5\n", "line 3: it has one count, but line 1 and most others"),
    "nul": ("a;b 1\na\0;c 2\n", "line 2: a NUL byte"),
    "deep": ("a 1\n" + "f;" * 65536 + "g 1\n", "line 2: a stack has more than 65536 frames"),
    "long name": ("f" * 65537 + " 1\n", "line 1: a name has 65537 bytes"),
    "long line": ("a 1\n" + "f" * (16 << 20) + " 1\n", "line 2: the line is longer than 16 MiB"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals_name_the_line(dprof, case):
    text, message = REFUSALS[case]
    assert message in dprof.error("report", "-i", "-", input=text.encode())


def test_damaged_utf16_names_the_offset(dprof):
    data = "a;b 1\n".encode("utf-16") + b"x"
    assert "damaged at offset 14" in dprof.error("report", "-i", "-", input=data)


def test_code_without_a_module_is_listed_under_a_name(dprof):
    assert "\n[unnamed module]: 100.0% self" in dprof.run("info", "-i", "-", input=b"a;b 1\n").out
