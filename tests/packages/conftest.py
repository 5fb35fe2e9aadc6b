"""Gives the tests what `make deb` and `make dist` left beside DPROF, and the e2e tests' tools."""
import os
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("agent_run", "harness", "installing", "programs")

from harness import Dprof  # noqa: E402
from programs import Programs  # noqa: E402


@pytest.fixture(scope="session")
def public_folder():
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="dprof-test-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()
    os.umask(umask)


@pytest.fixture(scope="session")
def programs(public_folder):
    return Programs(public_folder / "programs")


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
