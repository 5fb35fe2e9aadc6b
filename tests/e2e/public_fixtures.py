"""The fixtures that need no built dprof, which the tests of the packages import too."""
import os
import tempfile
from pathlib import Path

import pytest

from programs import Programs


@pytest.fixture(scope="session")
def public_folder():
    """A folder that any user can read, which the checkout and pytest's own may not be."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="dprof-test-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()
    os.umask(umask)


@pytest.fixture(scope="session")
def programs(public_folder):
    return Programs(public_folder / "programs")
