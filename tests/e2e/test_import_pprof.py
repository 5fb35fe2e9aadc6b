"""pprof files as input: Go's own, dprof's own, and ones built by hand."""
import gzip
import itertools
import json
import random
import re
import subprocess
import urllib.request

import pytest

from go_pprof import top
from harness import require
from pprof_files import PprofFile, field, message
from tmux import Tmux

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module")
def service(module_dprof, programs):
    """The address of a running Go service."""
    cache = programs.folder / "go-cache"
    cache.mkdir(exist_ok=True)
    module_dprof.run_program(
        require("go"), "build", "-o", "service", programs.sources / "go_service.go",
        env={"GOCACHE": str(module_dprof.give(cache)), "GOPROXY": "off", "GOTOOLCHAIN": "local"})
    process = module_dprof.start_program("./service")
    return process.stdout.readline().decode().strip()


@pytest.fixture(scope="module")
def from_go(service):
    return {kind: DIRECT.open(f"http://{service}/debug/pprof/{kind}{query}").read()
            for kind, query in [("profile", "?seconds=1"), ("heap", "?gc=1"), ("allocs", ""),
                                ("mutex", ""), ("goroutine", "")]}


def put(dprof, contents, name="profile.pb.gz"):
    (dprof.folder / name).write_bytes(bytes(contents))
    return name


def costs(report):
    return {row["name"]: (row["self"], row["total"]) for row in report["rows"]}


def folded(dprof, file, *options):
    stacks = dprof.folded("-i", "-", *options, input=bytes(file))
    return {";".join(stack): value for stack, value in stacks.items()}


@pytest.mark.parametrize("kind, metric, sample_type", [
    ("profile", "cpu", None), ("profile", "samples", "samples"), ("heap", "live-bytes", None),
    ("heap", "live-count", "inuse_objects"), ("heap", "alloc-count", "alloc_objects"),
    ("allocs", "alloc-bytes", None), ("mutex", "delay", None),
    ("mutex", "contentions", "contentions"), ("goroutine", "goroutine", None)])
def test_report_agrees_with_go(dprof, from_go, kind, metric, sample_type):
    path = put(dprof, from_go[kind])
    report = dprof.report("-i", path, *(["--metric", metric] if sample_type else []))
    options = [f"-sample_index={sample_type}"] if sample_type else []
    expected = top(dprof, *options, *(["-unit=B"] if report["unit"] == "bytes" else []))
    assert report["metric"] == metric
    found = costs(report)
    found.pop("[stack not seen]", None)  # Go lists no row for a sample without a stack
    assert expected and found == {name: cost for name, cost in expected.items() if cost[1]}


def test_values_inlines_and_lines_are_the_programs(dprof, from_go, programs):
    assert costs(dprof.report("-i", put(dprof, from_go["heap"])))["main.hoard"][0] == 100 << 16
    assert costs(dprof.report("-i", put(dprof, from_go["goroutine"])))["main.idle"][1] == 7
    path = put(dprof, from_go["profile"])
    assert ("main.spin", "main.clone", "main.mix_[i]") in dprof.folded("-i", path)
    rows = dprof.report("-i", path, "--by=line", "--focus=main.mix")["rows"]
    assert rows[0]["line"] == programs.line_of("go_service.go", "x>>7")
    listing = dprof.run("annotate", "-i", path, "main.clone").out
    assert "sink += mix(i)" in listing and re.search(r"\bdivq?\b", listing)


@pytest.mark.parametrize("kind", ["profile", "heap", "goroutine"])
def test_every_command_works_or_says_why_not(dprof, from_go, kind):
    path = put(dprof, from_go[kind], "in")
    for command in ("report", "report --by thread", "report --by module", "graph", "flame",
                    "flame -o page.html", "annotate", "info", "export --format folded"):
        shown = dprof.run(*command.split(), "-i", path).out
        assert not re.search(r"at the end|at exit|Linux ,|0/0|0 lost|by dprof", shown)
    assert not any(row["self_change"] for row in diff_rows(dprof, path, path))
    dprof.run("export-pprof", "-i", path)
    assert dprof.folded("-i", "profile.pb.gz") == dprof.folded("-i", path)
    assert "no timed calls" in dprof.error("replay", "-i", path)
    assert "can be packed" in dprof.error("pack", "-i", path)
    assert "leave out --time" in dprof.error("report", "-i", path, "--time=1s-")
    assert "leave out --at" in dprof.error("report", "-i", path, "--at=peak")
    assert "has no metric 'peak-bytes'" in dprof.error("report", "-i", path, "--metric=peak-bytes")
    info = dprof.info("-i", path)
    assert info["format"] == "pprof"
    assert all(info[key] is None
               for key in ("lost", "host", "sampler", "threads", "heap_peak_bytes"))


def diff_rows(dprof, before, after, *options):
    result = dprof.run("diff", "--format=json", before, after, *options)
    return json.loads(result.out)["rows"]


def test_a_service_is_read_by_its_url(dprof, service):
    for url in (f"http://{service}/debug/pprof/heap", f"{service}/debug/pprof/heap"):
        assert costs(dprof.report("-i", url))["main.hoard"][0] == 100 << 16
    shown = dprof.on_terminal("report", "-i", f"http://{service}?seconds=2").out
    assert "waiting while the server profiles for 2 s" in shown and "main.clone" in shown
    assert "404: Unknown profile" in dprof.error("report", "-i", f"{service}/debug/pprof/none")
    assert "a web page" in dprof.error("report", "-i", f"{service}/debug/pprof/")
    assert "without debug=1" in dprof.error("report", "-i", f"{service}/debug/pprof/mutex?debug=1")


@pytest.fixture(scope="module")
def recorded(module_dprof, programs):
    module_dprof.record("--heap=1", "--", programs.build("shares.c"))
    return module_dprof


@pytest.mark.parametrize("metric", ["cpu", "samples", "alloc-bytes"])
def test_a_round_trip_loses_nothing(recorded, metric):
    recorded.run("export-pprof", "--metric", metric)
    for options in ([], ["--by=thread"], ["--by=process"], ["--no-inline"]):
        assert (recorded.folded("-i", "profile.pb.gz", *options) ==
                recorded.folded("--metric", metric, *options))
    for pair in (["dprof.data", "profile.pb.gz"], ["profile.pb.gz", "dprof.data"]):
        rows = diff_rows(recorded, *pair, "--metric", metric)
        assert rows and not any(row["self_change"] or row["total_change"] for row in rows)


def test_bare_addresses_are_named_from_the_binary(dprof, programs):
    program = programs.build("shares.c")
    symbols = subprocess.run([require("nm"), program], capture_output=True, text=True).stdout
    main = int(re.search(r"(\w+) T main$", symbols, re.MULTILINE)[1], 16)
    notes = subprocess.run([require("readelf"), "-n", program], capture_output=True, text=True)
    build_id = re.search(r"Build ID: (\w+)", notes.stdout)[1]

    def stacks(listed_id):
        file = PprofFile()
        file.add(3, message(1, 0x7000000, 0x7100000, 0, file.text(str(program)),
                            file.text(listed_id)))
        file.add(4, message(1, 1, 0x7000000 + main)).add(2, message([1], [5]))
        return folded(dprof, file)

    assert stacks(build_id) == stacks("") == {"main": 5}
    assert stacks("ab" * 20) == {f"shares+{main:#x}": 5}


def test_types_keep_their_names_and_take_dprofs_units(dprof):
    file = PprofFile("cpu/milliseconds", "held/kilobytes", "held/count", "energy/joules")
    path = put(dprof, file.sample("a;b", 2, 3, 4, 5))
    metrics = {metric["name"]: (metric["total"], metric["unit"])
               for metric in dprof.info("-i", path)["metrics"]}
    assert metrics == {"cpu": (2000000, "nanoseconds"), "held": (3072, "bytes"),
                       "held-3": (4, "count"), "energy": (5, "count")}
    assert "energy is in joules" in dprof.run("report", "-i", path).out
    assert folded(dprof, file) == {"a;b": 5}
    assert folded(dprof, file.add(14, "cpu")) == {"a;b": 2000000}


def test_labels_names_and_empty_stacks(dprof):
    file = PprofFile().sample("_ZN2ns1fEi", 1, thread="w", tid=7, span="x").sample("", 2)
    assert folded(dprof, file, "--by=thread") == {"w [7];ns::f": 1,
                                                  "[unknown];[stack not seen]": 2}
    assert "labels (span)" in dprof.run("report", "-i", put(dprof, file)).out


def test_frames_are_dropped_as_go_does(dprof):
    file = PprofFile().sample("malloc;a;malloc;inner", 1).sample("a;mallopt;b", 2)
    file.sample("a;xmalloc;b", 4).add(7, "mall.*|free").add(8, "mallopt")
    assert folded(dprof, file) == {"malloc;a": 1, "a;mallopt;b": 2, "a;xmalloc;b": 4}
    assert costs(dprof.report("-i", put(dprof, file))) == top(dprof, "-symbolize=none")
    file.add(7, "((a{999}){999}){999}")
    assert "too intricate" in dprof.run("report", "-i", put(dprof, file)).out


@pytest.mark.parametrize("pattern", [
    r"(a|bb)?(c(a|)|b+)", r"a*b?c+|.\..", r"[a-b]+[^a]", r"[.-]?.*a.c", r"((a)?b|c)(a|b)?|", r"..",
    r"(a|b)(\.|[^.b])", r"[a\-c]*b.+"])
def test_patterns_match_as_pythons_do(dprof, pattern):
    names = ["".join(letters) for size in range(1, 5)
             for letters in itertools.product("abc.é", repeat=size)]
    file = PprofFile()
    for name in names:
        file.sample(f"the root;{name}", 1)
    kept = set(folded(dprof, file.add(7, pattern)))
    assert kept == {"the root" if re.fullmatch(pattern, name) else f"the root;{name}"
                    for name in names} > {"the root"}


@pytest.mark.parametrize("pattern", ["(|)*" * 60, "(a|a)" * 60 + "b", ".*" * 60 + "b", "a)(b", "(a",
                                     "a|b)", "[a", "[b-a]", "a\\", r"\d", "(?i)a", "a**"],
                         ids=lambda pattern: pattern[:8])
def test_a_pattern_that_is_unsound_or_endless_is_left_out(dprof, pattern):
    report = dprof.report("-i", put(dprof, PprofFile().sample("f;" + "a" * 60, 1).add(7, pattern)))
    assert "too intricate" in " ".join(report["notes"]) and len(report["rows"]) == 2


def test_negative_values_are_kept(dprof):
    path = put(dprof, PprofFile().sample("a;b", 10).sample("a;c", -4))
    assert costs(dprof.report("-i", path)) == {"a": (0, 6), "b": (10, 10), "c": (-4, -4)}
    assert "negative" in dprof.run("graph", "-i", path).err
    assert "negative" in dprof.error("flame", "-i", path)
    dprof.run("flame", "-i", path, "--ignore=c")


def test_the_browser_says_what_the_profile_lacks(dprof, service):
    screen = Tmux(dprof, f"{dprof.binary} tui -i {service}/debug/pprof/heap", columns=160)
    screen.wait_for("live-bytes")
    screen.press("t")
    screen.wait_for("does not tell when its samples were taken")
    screen.press("q")


@pytest.mark.parametrize("damage, cause", [
    (field(2, message([5], [1])), "location 5, which is not there"),
    (field(2, message([1000], [1, 2])), "2 values for 1 type"),
    (field(4, message(1000)), "a second location has the id 1000"),
    (field(4, message(1, 0, 0, message(9))), "function 9, which is not there"),
    (field(5, message(0)), "a function has no id"),
    (field(5, message(1, 99)), "string 99 is used"),
    (field(2, message([1000] * 70000, [1])), "more than 65536 frames"),
    (field(2, message([1000], [1]))[:-1], "cut short"),
    (field(2, message([1000], [2**63 - 1])), "add up to more than 2^63"),
    (field(2, message([1000], [1 - 2**63])), "add up to more than 2^63"),
    (field(2, field(3, b"") * 70000), "more than 65536 labels"),
    (field(2, 1), "wrong wire type"),
    (field(9, 1), "a second profile"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_told_with_its_offset(dprof, damage, cause):
    whole = bytes(PprofFile().sample("a", 1).add(9, 1))
    error = dprof.error("report", "-i", "-", input=whole + damage)
    assert f"offset {len(whole)}: " in error and cause in error


@pytest.mark.parametrize("number, kind", [(3, "mapping"), (4, "location"), (5, "function")])
def test_an_id_is_taken_even_by_the_first_field(dprof, number, kind):
    twice = field(number, message(77)) * 2 + bytes(PprofFile().sample("a", 1))
    assert f"a second {kind} has the id 77" in dprof.error("report", "-i", "-", input=twice)


def test_random_damage_never_crashes(dprof, from_go):
    plain, chance = gzip.decompress(from_go["profile"]), random.Random(1)
    for _ in range(40):
        damaged = bytearray(plain)
        damaged[chance.randrange(len(plain))] = chance.randrange(256)
        assert dprof.run("report", "-i", "-", input=damaged, status=None).status in (0, 1)
