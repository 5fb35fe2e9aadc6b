"""Gives the tests what `make deb` and `make dist` left beside DPROF, and the e2e tests' tools."""
import os
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("agent_run", "harness", "installing", "programs")

import public_fixtures  # noqa: E402
from harness import Dprof  # noqa: E402

public_folder, programs = public_fixtures.public_folder, public_fixtures.programs


@pytest.fixture(scope="session")
def built():
    """Gives the newest file that a pattern matches in the build folder."""
    folder = Path(os.environ["DPROF"]).parent
    return lambda pattern: max(folder.glob(pattern), key=os.path.getmtime)


@pytest.fixture
def dprof(public_folder):
    """An ordinary user's empty folder. The test sets `binary`."""
    with Dprof(None, Path(tempfile.mkdtemp(prefix="home-", dir=public_folder))) as dprof:
        yield dprof
