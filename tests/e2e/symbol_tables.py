"""What other tools read in ELF files, to check dprof against."""
import collections
import re
import subprocess
from pathlib import Path

from harness import TIMEOUT_S, missing, require

SUFFIX = re.compile(r"((?<!\.)\.(cold|part|isra|constprop|localalias|llvm)\b|@).*")

Symbol = collections.namedtuple("Symbol", "start end name")


def output(*command, lines=()):
    return subprocess.run(command, input="".join(f"{line}\n" for line in lines), text=True,
                          stdout=subprocess.PIPE, check=True, timeout=TIMEOUT_S).stdout.splitlines()


def stem(symbol):
    """dprof counts the parts, copies and versions of a function as the function."""
    return SUFFIX.sub("", symbol)


def function_symbols(path):
    rows = (line.split() for line in output(require("llvm-nm"), "-S", "--defined-only", path))
    return [Symbol(int(row[0], 16), int(row[0], 16) + int(row[1], 16), stem(row[3]))
            for row in rows if len(row) == 4 and row[2] in "tTWi"]


def alias_pairs(symbols):
    names_at = collections.defaultdict(set)
    for symbol in symbols:
        names_at[symbol.start].add(symbol.name)
    return {(a, b) for names in names_at.values() for a in names for b in names}


def libc():
    return Path(*output(require("gcc"), "-print-file-name=libc.so.6")).resolve()


def libc_debug_file():
    notes = "\n".join(output(require("readelf"), "--notes", libc()))
    folder, rest = re.search(r"Build ID: (\w\w)(\w+)", notes).groups()
    path = Path(f"/usr/lib/debug/.build-id/{folder}/{rest}.debug")
    return path if path.is_file() else missing("libc6-dbg is not installed; run make setup")
