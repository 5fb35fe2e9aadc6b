"""dprof annotate, against objdump and the way that listings.c is built."""
import collections
import os
import platform
import re
import shutil

import pytest

from harness import IS_ROOT, require, require_machine

Row = collections.namedtuple("Row", "self total arrows text")
CALL, JUMP, OPERANDS, SYSCALL_ENTRY = {
    "x86_64": ("call", r"j\w+ +(\w+) <", {"att": "$1, %eax", "intel": "eax, 1"}, "do_syscall_64"),
    "aarch64": ("bl", r"(?:b|b\.\w+|[ct]bn?z)\t.*?(\w+) <", {"att": "x29, x30, [sp"}, "do_el0_svc"),
}[platform.machine()]
ESCAPE = re.compile(r"\033\[\d+m")


def rows_of(output):
    rows = []
    for line in output.split("function's total\n")[1].splitlines():
        self, total = (float(cell.strip(" %") or 0) for cell in (line[:7], line[7:14]))
        arrows, text = re.fullmatch(r"([ │├┌└─▸]*)(.*)", line[14:]).groups()
        rows.append(Row(self, total or self, arrows, text))
    return rows


def annotate(dprof, *arguments, **options):
    return rows_of(dprof.run("annotate", *arguments, **options).out)


def row_with(rows, text):
    (row,) = [row for row in rows if text in row.text]
    return row


def instructions(rows):
    found = [(re.match(r"([0-9a-f]+)  ", row.text), row) for row in rows]
    return {int(match[1], 16): row for match, row in found if match}


def objdump(dprof, program, *options):
    """Each instruction's text, by address."""
    listing = dprof.run_program(require("objdump"), "-d", "--no-show-raw-insn", *options, program)
    return {int(address, 16): text
            for address, text in re.findall(r"^ *(\w+):\t(.*)", listing.out, re.MULTILINE)}


@pytest.fixture(scope="module")
def program(programs):
    return programs.build("listings.c")


@pytest.fixture(scope="module")
def recorded(module_dprof, program):
    module_dprof.record(program)
    return module_dprof


def test_the_default_is_the_hottest_function(recorded):
    assert recorded.run("annotate").out == recorded.run("annotate", "two_loops").out


def test_source_has_every_line_with_its_share(recorded, programs):
    rows = annotate(recorded, "--source", "two_loops")
    longer = row_with(rows, "the longer loop")
    assert int(longer.text.split()[0]) == programs.line_of("listings.c", "the longer loop")
    assert 60 < longer.total < 90
    assert 10 < row_with(rows, "the shorter loop").total < 40
    assert row_with(rows, "a line without code").total == 0
    assert rows[-1].text.endswith("}")


def test_a_line_has_the_sum_of_its_instructions(recorded):
    rows = annotate(recorded, "two_loops")
    first, second = (rows.index(row_with(rows, f"the {it} loop")) for it in ("longer", "shorter"))
    assert rows[first].total == pytest.approx(sum(row.total for row in rows[first + 1:second]),
                                              abs=0.5)


@pytest.mark.parametrize("syntax, operands", OPERANDS.items())
def test_machine_code_is_that_of_objdump(recorded, program, syntax, operands):
    rows = annotate(recorded, "--asm", "--syntax", syntax, "two_loops")
    expected = objdump(recorded, program, "--disassemble=two_loops",
                       *(["-M", syntax] if syntax == "intel" else []))
    assert list(instructions(rows)) == list(expected)
    for row, text in zip(rows[1:], expected.values(), strict=True):
        assert row.text.split()[1].startswith(text.split()[0])
    assert any(operands in row.text for row in rows)
    assert sum(row.total for row in rows) == pytest.approx(100, abs=1)


def test_arrows_join_jumps_and_their_targets(recorded, program):
    rows = instructions(annotate(recorded, "--asm", "two_loops"))
    listing = objdump(recorded, program, "--disassemble=two_loops")
    jumps = {at: int(match[1], 16) for at, text in listing.items()
             if (match := re.match(JUMP, text))}
    assert {at for at, row in rows.items() if "▸" in row.arrows} == set(jumps.values())
    assert {at for at, row in rows.items() if row.arrows.rstrip().endswith("─")} == set(jumps)
    plain = recorded.run("annotate", env={"LANG": "C"}).out
    assert plain.isascii() and ",>" in plain


def test_inlined_code_has_its_own_lines(recorded, programs):
    rows = annotate(recorded, "--source", "first_host")
    assert row_with(rows, "the inlined call")[:2] == (0, 100)
    assert row_with(rows, "the inlined loop").self > 60
    assert row_with(annotate(recorded, "first_host"), "the inlined loop").text.endswith(
        f"(from line {programs.line_of('listings.c', 'the inlined call')}: only_inlined)")


def test_a_function_that_exists_only_inlined(recorded):
    rows = annotate(recorded, "only_inlined")
    assert {row.text for row in rows if row.text.startswith("inlined in")} == {
        "inlined in first_host", "inlined in second_host"}
    assert not any("srand" in row.text for row in rows)
    assert sum(row.total for row in instructions(rows).values()) == pytest.approx(100, abs=1)


def test_the_cold_part_follows_the_hot_one(recorded, program):
    require_machine("x86_64")  # elsewhere gcc splits no function without a profile
    hot, cold = (objdump(recorded, program, f"--disassemble={name}")
                 for name in ("split", "split.cold"))
    rows = annotate(recorded, "split")
    assert cold and list(instructions(rows)) == [*hot, *cold]
    assert "the cold call" in rows[rows.index(row_with(rows, "another part of split")) + 1].text


def test_unknown_instructions_keep_the_listing_in_step(recorded, program):
    output = recorded.run("annotate", "--asm", "modern").out
    assert list(instructions(rows_of(output))) == list(
        objdump(recorded, program, "--disassemble=modern"))
    assert (".byte" in output) == ("capstone does not know" in output)


def test_a_vector_routine_of_libc(recorded):
    """It is the AVX-512 one where the CPU has that."""
    row = next(row for row in recorded.report()["rows"] if "memchr" in row["name"])
    libc = next(module["path"] for module in recorded.report("--by", "module")["rows"]
                if module["name"] == row["module"])
    shown = list(instructions(annotate(recorded, "--asm", row["name"])))
    assert len(shown) > 40
    assert shown == list(objdump(recorded, libc, f"--start-address={shown[0]}",
                                 f"--stop-address={shown[-1] + 15}"))[:len(shown)]


def test_calls_are_named(recorded):
    rows = annotate(recorded, "second_host")
    assert CALL in row_with(rows, "<srand@plt>").text
    assert any(row.text.endswith("<thread_ms>") for row in rows)


def test_a_build_without_debug_information_or_a_plt(dprof, programs):
    dprof.record(programs.build("listings.c", "-g0", "-fno-plt"))
    output = dprof.run("annotate", "--source", "second_host").out
    # On arm64 such a call goes by a register, and has no name.
    assert platform.machine() == "aarch64" or "(%rip)" in row_with(rows_of(output), "<srand>").text
    assert re.search("there is no source to show for listings.*-g", output)


def test_stripped_code(dprof, program):
    dprof.run_program(require("strip"), "-o", "bare", program)
    dprof.record("./bare")
    assert list(instructions(annotate(dprof))) == list(
        objdump(dprof, program, "--disassemble=two_loops"))


def test_a_terminal_gets_colour_and_lines_that_fit(recorded):
    shown = recorded.on_terminal("annotate", "--source", columns=50).out
    assert "\033[31m    BUSY(225)" in shown
    assert max(map(len, ESCAPE.sub("", shown).splitlines())) <= 50
    assert "\033" not in recorded.on_terminal("annotate", env={"NO_COLOR": "1"}).out


def test_moved_newer_and_crlf_sources(dprof, programs):
    source = dprof.folder / "old/src/listings.c"
    source.parent.mkdir(parents=True)
    source.write_bytes((programs.sources / "listings.c").read_bytes().replace(b"\n", b"\r\n"))
    shutil.copy(programs.sources / "busy.h", source.parent)
    dprof.record(programs.build(source))
    output = dprof.run("annotate", "--source").out
    assert row_with(rows_of(output), "the longer loop").total > 60
    assert "\\x0d" not in output and "note:" not in output

    (dprof.folder / "old").rename(dprof.folder / "new")
    output = dprof.run("annotate").out
    assert "--source-dir" in output
    for marker in "the longer loop", "the shorter loop":
        assert f"listings.c:{programs.line_of('listings.c', marker)}" in output
    output = dprof.run("annotate", "--source-dir", "new").out
    assert "the longer loop" in output and "note:" not in output

    os.utime(dprof.folder / "new/src/listings.c")
    assert "is newer than the binary" in dprof.run("annotate", "--source-dir", "new").out


@pytest.mark.parametrize("name, parts", [
    ("host", ["fits 2 functions", "'first_host'", "'second_host'"]),
    ("two_lopps", ["did you mean 'two_loops'?"]),
    ("nothing_of_the_kind", ["no samples in a function named"]),
])
def test_a_name_that_does_not_choose_one_function(recorded, name, parts):
    message = recorded.error("annotate", name)
    assert [part for part in parts if part not in message] == []


def test_a_marker_has_no_rows(recorded):
    output = recorded.run("annotate", "--hide", ".").out
    assert "no real function" in output and "Self" not in output


@pytest.mark.skipif(not IS_ROOT, reason="only root may see the kernel")
def test_a_kernel_function_has_addresses_and_callees(dprof, programs):
    dprof.record(programs.build("awkward.c"), "kernel", privileged=True)
    output = dprof.run("annotate", SYSCALL_ENTRY, privileged=True).out
    assert "there is no machine code to show" in output
    costliest = max(rows_of(output), key=lambda row: row.total)
    assert re.fullmatch(r"ffff\w{12}  leads to <\w+>", costliest.text)
