"""Builds a program with much debug information in seconds, by linking one unit many times."""
import re

import process
from workloads import REGEX_SOURCE

DEBUG_INFO_BYTES = 100_000_000
ROUNDS_IN_A_UNIT = 5000

# With every symbol local, the linker keeps each copy; they are found through a section.
UNIT = """
#include "%s"
[[gnu::used, gnu::section("units")]] static int (*entry)(int, char **) = main;
"""
MAIN = """
extern int (*__start_units[])(int, char **), (*__stop_units[])(int, char **);

int main(int argc, char **argv)
{
    for (int i = 0; __start_units + i < __stop_units; i++)
        __start_units[i](argc, argv);
}
"""


def debug_info_bytes(path):
    return int(re.search(r"^\.debug_info +(\d+)", process.output(["size", "-A", path]), re.M)[1])


def build_unit(folder):
    (folder / "unit.cpp").write_text(UNIT % REGEX_SOURCE)
    for command in ("g++ -O2 -g -fno-gnu-unique -c unit.cpp -o shared.o",
                    "ld -r --force-group-allocation shared.o -o unit.o",
                    "objcopy --wildcard --localize-symbol=* unit.o"):
        process.run(command.split(), cwd=folder)
    return folder / "unit.o"


def build(bench):
    folder = bench.new_folder()
    unit = build_unit(folder)
    copies = [unit] * (DEBUG_INFO_BYTES // debug_info_bytes(unit) + 1)
    (folder / "main.c").write_text(MAIN)
    process.run(["gcc", "-O2", "-g", "main.c", *copies, "-lstdc++", "-lm", "-o", "large"],
                cwd=folder)
    return folder / "large"


def run(bench, prefix, folder):
    return process.run([*prefix, bench.once(build), ROUNDS_IN_A_UNIT], cwd=folder)
