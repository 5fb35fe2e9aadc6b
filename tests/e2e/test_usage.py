"""The command line itself: help, the manual, mistakes and exit statuses."""
import re

import pytest

from harness import ROOT

READERS = ["report", "graph", "info", "flame", "export --format=folded", "export-pprof",
           "annotate", "pack", "replay", "diff dprof.data.old dprof.data"]


@pytest.fixture(scope="module")
def help_of(module_dprof):
    listing = module_dprof.run("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    return {command: module_dprof.run(command, "--help").out for command in commands}


def options_in_help(text):
    rows = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", text, re.MULTILINE)
    return {name for row in rows for name in row if name}


def manual(page):
    """The source of a page, less the escapes that may stand within or around an option."""
    return re.sub(r"\\(f[BIRP]|[&%])", "", (ROOT / "man" / page).read_text()).replace("\\-", "-")


def options_in_manual(page):
    """Those that have an entry of their own."""
    tags = "\n".join(re.findall(r"^\.T[PQ].*\n(.*)", manual(page), re.MULTILINE))
    return set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", tags))


def test_every_command_has_help_that_fits_with_examples(dprof, help_of):
    for command, text in help_of.items():
        assert text.startswith(f"Usage: dprof {command} ")
        assert f"dprof {command}" in text.split("\nExamples:\n")[1]
        assert [line for line in text.splitlines() if len(line) > 80] == []
        assert dprof.run("help", command).out == dprof.run(command, "-h").out == text


def test_every_command_is_in_the_manual(help_of):
    assert {page.name for page in (ROOT / "man").glob("dprof-*.1")} == {
        f"dprof-{command}.1" for command in help_of}
    assert [command for command in help_of if f"dprof-{command}" not in manual("dprof.1")] == []


def test_every_option_is_in_the_manual(help_of):
    for command, text in help_of.items():
        documented = options_in_manual(f"dprof-{command}.1") | options_in_manual("dprof.1")
        assert options_in_help(text), command
        assert options_in_help(text) - documented == set(), command


def test_the_manual_has_no_other_options(help_of):
    for command, text in help_of.items():
        known = options_in_help(text) | {"-h", "--help"}
        assert options_in_manual(f"dprof-{command}.1") - known == set(), command


def test_version(dprof):
    assert re.fullmatch(r"dprof \d+\.\d+\.\d+\n", dprof.run("--version").out)


def test_no_command_lists_them(dprof):
    assert dprof.run(status=2).err == dprof.run("--help").out


@pytest.mark.parametrize("line, message", [
    ("reprot", "unknown command 'reprot'; did you mean 'report'?"),
    ("rec", "did you mean 'record'?"),
    ("bogus", "lists the commands"),
    ("script", "--format perf-script"),
    ("version", "dprof --version"),
    ("report -hide=x", "did you mean --hide?"),
    ("graph main -focus x", "did you mean --focus?"),
    ("report -http=:8080", "dprof serve"),
    ("report -inuse_space", "--metric live-bytes"),
    ("report -nodecount=5", "use --limit"),
    ("report --stdio", "always prints text"),
    ("report --sort dso", "--by module"),
    ("diff a b --sort p99", "use self or total"),
    ("top --no-debuginfod", "unknown option"),
    ("replay --min-time 10", "write 10us, 10ms or 10s"),
    ("flame -o a.PNG", "SVG or HTML"),
    *((f"snapshot 1 {label}", "another moment") for label in ["peak", "5s", "1st", "a#2", "today"]),
    ("report --bogus", "unknown option --bogus"),
    ("report -Z", "unknown option -Z"),
    ("report --foc main", "did you mean --focus?"),
    ("report --focus", "--focus needs a value"),
    ("report --no-inline=yes", "--no-inline takes no value"),
    ("report --help=all", "--help takes no value"),
    ("report --focus (", "not a regular expression"),
    ("report --sort name", "use self, total, calls"),
    ("report --format xml", "use table, csv or json"),
    ("report --limit -1", "not a whole number"),
    ("report --pid 1,,2", "not a whole number"),
    ("report --time 5s", "not a range"),
    ("report --time 2s-1s", "put the earlier time first"),
    ("report --time 5days-", "not a time"),
    ("report --time 1s- --at 2s", "both choose a time"),
    ("report --since 1s --base old.data", "within one trace"),
    ("report --leaks --short-lived", "ask for one"),
    ("report --leaks --metric cpu", "use live-bytes or live-count"),
    ("report --leaks --base old.data", "does not compare"),
    ("report --short-lived --by thread", "leave out --by"),
    ("flame --leaks", "take --metric live-bytes"),
    ("report --heap", "it is for 'dprof record'"),
    ("export --format folded -n 5", "only dot is pruned"),
    ("report --input=", "is empty"),
    ("report old.data", "name a trace with -i"),
    ("graph one two", "unexpected argument 'two'"),
    ("diff a b c", "unexpected argument 'c'; see 'dprof diff --help'"),
    ("top -p 2147483647 --cgroup .", "exclude one another"),
    ("top -p redis-server", "$(pidof NAME)"),
    ("graph --depth 0", "not a whole number from 1"),
    ("graph --min-percent nan", "not a percentage"),
    ("annotate --syntax arm", "use att or intel"),
    ("annotate --base old.data", "unknown option --base"),
    ("diff old.data", "BEFORE AFTER"),
    ("diff a b --fail-above much", "not a percentage"),
    ("diff a b --normalize --fail-above 5", "could never fail"),
    ("export", "add --format"),
    ("export --format folded --by line", "use thread or process"),
])
def test_a_mistake_gets_one_line_and_status_2(dprof, line, message):
    assert message in dprof.error(*line.split(), status=2)


@pytest.mark.parametrize("command", READERS)
def test_without_a_trace_nothing_is_written(dprof, command):
    assert "dprof.data" in dprof.error(*command.split())
    assert list(dprof.folder.iterdir()) == []


def test_a_second_input_is_refused(dprof):
    assert "only one profile" in dprof.error("report", "-i", "a", "-i", "b", status=2)


@pytest.mark.parametrize("options, message", [
    ("-g", "always recorded"),
    ("--call-graph dwarf", "always recorded"),
    ("--off-cpu", "use --wall"),
    ("-heap", "did you mean --heap?"),
    ("--min-time 10", "has no unit"),
])
def test_a_mistake_in_recording_runs_nothing(dprof, options, message):
    assert message in dprof.error("record", *options.split(), "echo", status=125)


def test_help_names_only_the_options_of_its_command(help_of):
    for command in ["diff", "top"]:
        named = set(re.findall(r"--[a-z-]+", help_of[command])) - options_in_help(help_of[command])
        assert named <= {"--calls", "--heap", "--syscalls", "--wall"}, command  # of the recording
