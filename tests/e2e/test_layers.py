"""The rules of lib/README.md on what may depend on what, checked against the sources."""
import graphlib
import re

from harness import ROOT

VIEW = {"profile", "annotate"}

# Every layer may also include itself and, but for those in FREESTANDING, lib/base.
MAY_INCLUDE = {
    "base": set(),
    "abi": set(),
    "net": set(),
    "syscalls": set(),
    "object": {"abi"},
    "disasm": {"abi", "object"},
    "profile": set(),
    "space": {"abi", "object"},
    "unwind": {"abi", "space", "object"},
    "runtime": {"abi"},
    "annotate": {"profile", "object", "disasm"},
    "naming": {"object", "profile"},
    "replay": {"formats/trace", "naming", "object", "profile", "syscalls"},
    "capture": {"formats/trace", "abi", "space", "unwind", "object", "disasm", "syscalls"},
    "doctor": {"capture", "object", "disasm", "net"},
    "tui": VIEW,
    "formats/trace": set(),
    "formats/export": VIEW,
    "formats/flame": VIEW,
    "formats/folded": VIEW,
    "formats/import": {"profile", "object", "naming", "net", "formats/pprof"},
    "formats/pprof": VIEW,
    "formats/text": VIEW,
    "formats/upload": {"profile", "net", "formats/pprof"},
    "formats/web": VIEW,
}
FREESTANDING = {"abi", "runtime"}
# Installed as source, in one folder with all that it includes.
BUILT_BY_USERS = "lib/runtime/ocaml/"

HOME_OF_HEADER = {
    r"elfutils/.*|dwarf\.h|libelf\.h|gelf\.h": "object",
    r"libiberty/.*|lzma\.h": "object",
    r"zstd(_errors)?\.h|libdeflate\.h": "base",
    r"zlib\.h": "formats/pprof",
    r"capstone/.*": "disasm",
    r"(ncursesw/)?n?curses\.h": "tui",
    r"curl/.*|microhttpd\.h": "net",
}

# _exit is allowed: it is how a forked child ends.
PRINTS_OR_EXITS = re.compile(
    r"\b(stderr|stdout)\b|(?<![\w.>])(v?printf|puts|putchar|perror|errx?|warnx?|exit|abort)\(")
MACHINE_TEST = re.compile(r"\b__(x86_64|aarch64)__\b")
COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""")


def layer_of(path):
    """From a path as it is written in an include, where "lib/" is left out."""
    top, *rest = path.removeprefix("lib/").split("/")
    return f"formats/{rest[0].split('.')[0]}" if top == "formats" else top


SOURCES = {str(path.relative_to(ROOT)): path.read_text()
           for top in ("cmd", "lib", "formats", "tui")
           for path in sorted((ROOT / top).rglob("*.[ch]"))}


def includes(opening):
    return [(path, header) for path, text in SOURCES.items()
            for header in re.findall(rf'^\s*#\s*include {opening}(.+?)[">]', text, re.MULTILINE)]


def may_include(layer, other):
    if layer == "cmd":
        return other != "tests"
    return other == layer or other in MAY_INCLUDE[layer] or (
        other == "base" and layer not in FREESTANDING)


def test_every_layer_has_a_rule():
    assert {layer_of(path) for path in SOURCES} - set(MAY_INCLUDE) == {"cmd"}


def test_the_rules_have_no_cycle():
    graphlib.TopologicalSorter(MAY_INCLUDE).prepare()


def test_includes_run_one_way():
    assert [(path, header) for path, header in includes('"')
            if not path.startswith(BUILT_BY_USERS)
            and (".." in header or not may_include(layer_of(path), layer_of(header)))] == []


def test_each_outside_library_has_one_home():
    assert [(path, header) for path, header in includes("<")
            for pattern, home in HOME_OF_HEADER.items()
            if re.fullmatch(pattern, header) and layer_of(path) != home] == []


def test_only_commands_print_or_exit():
    assert [(path, found[0]) for path, text in SOURCES.items() if layer_of(path) != "cmd"
            for found in PRINTS_OR_EXITS.finditer(COMMENT_OR_LITERAL.sub("", text))] == []


def test_machine_specific_code_has_files_of_its_own():
    """A conditional elsewhere may only choose which of those files to include."""
    def is_selector(text):
        return re.search(r'#\s*include ".*_x86_64\.h"', text)

    assert [path for path, text in SOURCES.items()
            if MACHINE_TEST.search(text) and not is_selector(text)
            and not re.search(r"_(x86_64|aarch64)\.", path)] == []
