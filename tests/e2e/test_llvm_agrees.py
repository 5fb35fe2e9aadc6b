"""Names, lines and inline chains agree with those of llvm-symbolizer, which does not use libdw."""
import collections
import json
import os
import random
import re
from pathlib import Path

import pytest

from harness import ROOT, missing, require
from symbol_tables import alias_pairs, function_symbols, libc, libc_debug_file, output, stem

ADDRESS_COUNT = 5000

Frame = collections.namedtuple("Frame", "name symbol file line")


def choose_addresses(symbols):
    """Any byte may be asked for, since a caller is looked up one byte before its return address."""
    code = sorted({address for symbol in symbols for address in range(symbol.start, symbol.end)})
    return sorted(random.Random(0).sample(code, ADDRESS_COUNT))


def dprof_chains(path, addresses):
    tool = Path(os.environ.get("DPROF") or ROOT / "build/dprof").with_name("resolve")
    if not tool.is_file():
        missing(f"{tool} does not exist; run make test-e2e")
    chains = collections.defaultdict(list)
    for row in output(tool, path, lines=map(hex, addresses)):
        address, name, symbol, file, line = row.split("\t")
        chains[int(address, 16)].append(Frame(name, symbol or name, file, int(line)))
    return chains


def demangle(symbols, *options):
    """Without Rust's hashes or ABI tags."""
    symbols = list(set(symbols))
    names = output(require("c++filt"), "--no-verbose", "--no-recurse-limit", *options,
                   lines=symbols)
    return {symbol: re.sub(r"\[abi:\w+\]", "", name) for symbol, name in zip(symbols, names)}


def source_file(frame):
    path = frame["FileName"]
    if not frame["Line"] and "/" not in path:  # without DWARF, the symbol table's name for the unit
        return ""
    # llvm-symbolizer 14 puts a unit's folder in twice if that is relative, as libc's are.
    return os.path.normpath(re.sub(r"^(\./.+)/\1/", r"\1/", path))


def llvm_chains(path, addresses):
    rows = output(require("llvm-symbolizer"), "--output-style=JSON", "--no-demangle", "--inlines",
                  f"--obj={path}", lines=map(hex, addresses))
    places = [json.loads(row)["Symbol"] for row in rows]
    names = demangle((stem(frame["FunctionName"]) for place in places for frame in place),
                     "--no-params")

    def convert(frame):
        symbol = stem(frame["FunctionName"])
        return Frame(names[symbol], symbol, source_file(frame), frame["Line"])

    return {address: list(map(convert, place)) for address, place in zip(addresses, places)}


class Judge:
    """Knows the ways in which dprof's names differ on purpose."""

    def __init__(self, symbols, chains):
        self.symbols, self.aliases = symbols, alias_pairs(symbols)
        # Symbols with one signature, such as a constructor's variants, are one function to dprof.
        self.signatures = demangle([symbol.name for symbol in symbols]
                                   + [frame.symbol for chain in chains for frame in chain])

    def is_same_function(self, ours, theirs):
        if ours.name == theirs.name:
            return self.signatures[ours.symbol] == self.signatures[theirs.symbol]
        if ours.name != ours.symbol:
            return False
        # dprof adds the scopes where DWARF has no linkage name, and calls a C function by its
        # public name even where it is inlined.
        return ours.name.endswith("::" + theirs.name) or (ours.name, theirs.name) in self.aliases

    def are_aliases(self, ours, theirs, address):
        here = {self.signatures[symbol.name] for symbol in self.symbols
                if symbol.start <= address < symbol.end}
        return {self.signatures[ours.symbol], self.signatures[theirs.symbol]} <= here

    def difference(self, ours, theirs, address):
        """The first pair of frames that differ, or both chains if their lengths do."""
        if len(ours) != len(theirs):
            return ours, theirs
        for depth, (a, b) in enumerate(zip(ours, theirs), 1):
            is_real = depth == len(ours)
            is_same = self.is_same_function(a, b) or is_real and self.are_aliases(a, b, address)
            if not is_same or (a.file, a.line) != (b.file, b.line):
                return a, b
        return None


def assert_agreement(path, debug_file=None):
    """dprof has to find the debug file; llvm-symbolizer would not read the symbols in it."""
    symbols = function_symbols(debug_file or path)
    addresses = choose_addresses(symbols)
    ours, theirs = dprof_chains(path, addresses), llvm_chains(debug_file or path, addresses)
    assert sum(len(chain) > 1 for chain in theirs.values()) > ADDRESS_COUNT / 10
    judge = Judge(symbols, [*ours.values(), *theirs.values()])
    wrong = [f"{address:#x}\n  dprof: {pair[0]}\n  llvm:  {pair[1]}" for address in addresses
             if (pair := judge.difference(ours[address], theirs[address], address))]
    if wrong:
        examples = "\n".join(wrong[::len(wrong) // 10 + 1])
        pytest.fail(f"{len(wrong)} addresses differ, such as\n{examples}", pytrace=False)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp(programs, compiler):
    assert_agreement(programs.build("demo.cpp", "-shared", "-fPIC", compiler=compiler))


def test_rust(tmp_path):
    program = tmp_path / "words"
    output(require("rustc"), "-O", "-g", "-o", program, ROOT / "tests/programs/words.rs")
    assert_agreement(program)


def test_libc_with_its_debug_file():
    assert_agreement(libc(), libc_debug_file())
