"""Brendan Gregg's flamegraph.pl, as Debian ships it with Devel::NYTProf."""
from pathlib import Path

from process import Failure

SCRIPT = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")


def command(*arguments):
    if not SCRIPT.is_file():
        raise Failure(f"{SCRIPT} does not exist; try 'make setup'")
    return ["perl", SCRIPT, *arguments]
