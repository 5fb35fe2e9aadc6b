"""Tab in the real shells, with the installed scripts, and the answers that those rely on."""
import os
import re
import shlex

import pytest

from harness import missing, require
from installing import make
from recording import wait_until
from tmux import Tmux

BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"
PROMPT = "ready:"

# What is typed after "dprof ", and what it is after Tab and then Z.
CASES = [
    ("reco", "record Z"),
    ("--vers", "--version Z"),
    ("help fla", "help flame Z"),
    ("report --no-inl", "report --no-inline Z"),
    ("report --format js", "report --format json Z"),
    ("report --format=js", "report --format=json Z"),
    ("report --format 'js", "report --format json Z"),
    ("report --time 03:10 --metric peak", "report --time 03:10 --metric peak-bytes Z"),
    ("record -e cycles:u,page-f", "record -e cycles:u,page-faults Z"),
    ("record --event=cycles,page-f", "record --event=cycles,page-faults Z"),
    ("report -i two", "report -i 'two words.data' Z"),
    ("report -i 'two w", "report -i 'two words.data' Z"),
    ("report -i two\\ w", "report -i 'two words.data' Z"),
    ("report --input=two", "report '--input=two words.data' Z"),
    ("report -i at-03:1", "report -i at-03:10.data Z"),
    ("record -qosome-fi", "record -qosome-file Z"),
    ("report --debug-dir some", "report --debug-dir some-folder/Z"),
    ("report --debug-dir=some", "report --debug-dir=some-folder/Z"),
    ("report --focus two", "report --focus twoZ"),
    ("diff some-file two", "diff some-file 'two words.data' Z"),
    ("agent --switch-user nobod", "agent --switch-user nobody Z"),
    ("record -- sha512s", "record -- sha512sum Z"),
    ("record --heap sha512s", "record --heap sha512sum Z"),
    ("record ./own-p", "record ./own-program Z"),
    ("record -F 99 ./own-program two", "record -F 99 ./own-program 'two words.data' Z"),
    ("record --heap=1 -e cs:u dprof fla", "record --heap=1 -e cs:u dprof flame Z"),
    ("agent -- dprof flame --format ht", "agent -- dprof flame --format html Z"),
]


@pytest.fixture(scope="module")
def prefix(public_folder):
    make("install", PREFIX=public_folder / "completing")
    return public_folder / "completing"


def start_shell(dprof, name, prefix):
    require(name)
    home = dprof.folder.parent
    if name == "bash":
        if not os.path.exists(BASH_COMPLETION):
            missing("bash-completion is not installed; run make setup")
        (home / ".bashrc").write_text(f". {BASH_COMPLETION}; PS1={PROMPT}\n")
        command = "bash"
    elif name == "zsh":
        (home / ".zshrc").write_text(f"fpath=({prefix}/share/zsh/site-functions $fpath)\n"
                                     f"autoload compinit; compinit -uD; bindkey -e; PS1={PROMPT}\n")
        command = "zsh -d"
    else:
        # Without this folder, fish starts to parse every man page of the machine.
        dprof.run_program("mkdir", "-p", home / ".local/share/fish/generated_completions")
        command = ("fish -C 'set fish_autosuggestion_enabled 0;"
                   f"function fish_prompt; echo {PROMPT}; end'")
    return Tmux(dprof, command, columns=200,
                env={"PATH": f"{prefix}/bin:/usr/bin:/bin", "XDG_DATA_DIRS": prefix / "share"})


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_tab_completes(dprof, prefix, name):
    for file in ("two words.data", "some-file", "at-03:10.data"):
        (dprof.folder / file).touch()
    (dprof.folder / "own-program").touch(0o755)
    (dprof.folder / "some-folder").mkdir()
    shell = start_shell(dprof, name, prefix)
    completed = {}
    for number, (typed, _) in enumerate(CASES):
        result = dprof.folder / f"result-{number}"
        wait_until(lambda: shell.screen().rstrip().endswith(PROMPT))
        # The line is not run, but has its words written to a file.
        shell.press(f"dprof {typed}", "Tab", "Z", "C-a", f"printf '%s\\n' >{result.name} ", "Enter")
        wait_until(lambda: result.exists() and result.read_text().endswith("Z\n"))
        completed[typed] = shlex.join(result.read_text().splitlines()[1:])
    assert completed == dict(CASES)


def ask(dprof, *words):
    return dprof.run("--complete", input="".join(f"{word}\0" for word in words).encode()).out


def offered(dprof, *words):
    kind, _, *lines = ask(dprof, *words).splitlines()
    assert kind == "words"
    return {line.split("\t")[0] for line in lines}


def test_the_commands_and_options_are_those_of_the_help(dprof):
    commands = set(re.findall(r"^  ([a-z-]+)  ", dprof.run("--help").out, re.M))
    assert offered(dprof, "") == commands | {"help"}
    for command in commands:
        listed = set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", dprof.run(command, "-h").out, re.M))
        options = offered(dprof, command, "-") - {"--help"}
        # The agent's help also lists options of another program that have no effect.
        assert options == listed or (command == "agent" and {"--url"} < options < listed)


def test_the_metrics_are_those_of_the_help(dprof):
    text = re.search(r"--metric METRIC(.*?)--focus", dprof.run("report", "-h").out, re.S)[1]
    named = set(re.findall(r"[:,]\s+(?!an\s)([a-z-]+)", text))
    assert offered(dprof, "report", "--metric", "") == named


@pytest.mark.parametrize("words, answer", [
    (["top", "-p", "12,3"], "pids\n12,\n"),
    (["snapshot", ""], "pids\n\n"),
    (["snapshot", "12", ""], "words\n\n"),
    (["upload", ""], "files\n\n"),
    (["diff", "--", "-"], "files\n\n"),
    (["agent", "--trace_dir", ""], "folders\n\n"),
    (["agent", "--preset", "cpu_o"], "words\n\ncpu_only\n"),
    (["agent", "--enable=f"], "words\n--enable=\nfalse\n"),
    (["record", "-o", "--", "ls", "-"], "command\n3\n"),
    (["record", "--", "-"], "command\n2\n"),
    (["report", "--unknown=x"], "words\n--unknown=\n"),
    (["report", "--=x"], "words\n--=\n"),
    (["report", "--a\nb=x"], ""),
    (["unknown", ""], "words\n\n"),
    ([], ""),
])
def test_answers(dprof, words, answer):
    assert ask(dprof, *words) == answer
