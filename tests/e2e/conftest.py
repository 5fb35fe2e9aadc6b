"""The fixtures that every end-to-end test builds on."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("agent_run", "browser", "harness", "programs", "stacks")

from agent_run import Agent  # noqa: E402
from browser import start_browser  # noqa: E402
from harness import ROOT, Dprof  # noqa: E402
from programs import Programs  # noqa: E402


@pytest.fixture(scope="session")
def public_folder():
    """A folder that any user can read, which the checkout and pytest's own may not be."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="dprof-test-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()
    os.umask(umask)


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


@pytest.fixture(scope="session")
def programs(public_folder):
    return Programs(public_folder / "programs")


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
