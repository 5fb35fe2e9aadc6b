"""A damaged ELF or DWARF file costs its own module names, and nothing more."""
import os
import random
import re

import pytest

from workers import NO_CACHE, by_build_id, move, place, record, split, tool

ROUNDS = int(os.environ.get("DPROF_DAMAGE_ROUNDS", 25))


def sections(path):
    rows = re.findall(r"\] (\.\S+) +(\w+) +\w{16} (\w+) (\w+)", tool("readelf", "-SW", path))
    return {name: (int(start, 16), int(size, 16)) for name, kind, start, size in rows
            if kind != "NOBITS" and int(size, 16)}


@pytest.fixture(params=["program", "compressed", "debug file"])
def victim(request, dprof, programs):
    victim = app = place(dprof, programs)
    if request.param == "compressed":
        tool("objcopy", "--compress-debug-sections=zlib", app)
    if request.param == "debug file":
        victim = move(split(app), by_build_id(dprof.folder, app))
    record(dprof, app, env=NO_CACHE)
    return victim


def read(dprof):
    """What damage must not change, and the notes."""
    info = dprof.info("--debug-dir", dprof.folder)
    modules = {each["name"]: each for each in info["modules"]}
    app = modules.pop("app")
    return (modules, app["self"], app["total"]), " ".join(info["notes"])


def test_a_file_cut_short(dprof, victim):
    whole, (rest, _) = victim.read_bytes(), read(dprof)
    for size in [0, 10, 64, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 10)]:
        victim.write_bytes(whole[:size])
        now, notes = read(dprof)
        assert now == rest
        assert re.search("damaged|has changed", notes) and str(victim) in notes, size


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_a_ruined_section_leaves_the_symbols(dprof, victim, section):
    data, (start, size) = bytearray(victim.read_bytes()), sections(victim)[section]
    data[start:start + size] = b"\xff" * size
    victim.write_bytes(data)
    dprof.folded("--debug-dir", dprof.folder).assert_share("**;main;alpha;**", 70)
    assert f"{victim} is damaged" in read(dprof)[1]


def test_flipped_bytes(dprof, victim):
    whole, (rest, _) = victim.read_bytes(), read(dprof)
    headers = [(0, 800), (len(whole) - 2000, 2000)]
    areas = headers * 4 + [area for name, area in sections(victim).items()
                           if re.search("debug|sym|str|eh_frame|plt", name)]
    for seed in range(ROUNDS):
        chance, data = random.Random(seed), bytearray(whole)
        start, size = chance.choice(areas)
        for _ in range(chance.choice([1, 4, 32])):
            data[start + chance.randrange(size)] = chance.randrange(256)
        victim.write_bytes(data)
        assert read(dprof)[0] == rest, seed
        dprof.run("annotate", "--debug-dir", dprof.folder, "alpha", status=None)
        assert dprof.processes[-1].returncode in (0, 1), seed
