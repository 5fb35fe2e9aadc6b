"""The fixtures that every end-to-end test builds on."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("agent_run", "browser", "harness", "programs", "stacks")

import public_fixtures  # noqa: E402
from agent_run import Agent  # noqa: E402
from browser import start_browser  # noqa: E402
from harness import ROOT, Dprof  # noqa: E402

public_folder, programs = public_fixtures.public_folder, public_fixtures.programs


@pytest.fixture(scope="session")
def dprof_binary(public_folder):
    built = Path(os.environ.get("DPROF") or ROOT / "build/dprof")
    if not built.is_file():
        pytest.exit(f"{built} does not exist; run make, or set DPROF", returncode=1)
    copy = public_folder / "dprof"
    shutil.copyfile(built, copy)
    copy.chmod(0o755)
    for part in ("libdprof.so", "libdprof.a", "libdprof.wrap", "dprof.h"):
        shutil.copyfile(built.parent / part, public_folder / part)
    return copy


def new_dprof(binary, parent):
    with Dprof(binary, Path(tempfile.mkdtemp(prefix="home-", dir=parent))) as dprof:
        yield dprof


@pytest.fixture
def dprof(dprof_binary, public_folder):
    """dprof with an empty working folder and cache."""
    yield from new_dprof(dprof_binary, public_folder)


@pytest.fixture
def agent(dprof):
    """`dprof agent` and `dprof upload`, which run only with a destination that the test names."""
    return Agent(dprof)


@pytest.fixture(scope="module")
def module_dprof(dprof_binary, public_folder):
    """The same for a whole file of tests, to record what several of them read."""
    yield from new_dprof(dprof_binary, public_folder)


@pytest.fixture(scope="session")
def shared_browser():
    with start_browser() as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    """A blank page. An error in the console, or a violation of a page's policy, fails the test."""
    yield shared_browser
    errors = shared_browser.take_errors()
    shared_browser.reset()
    assert errors == []
