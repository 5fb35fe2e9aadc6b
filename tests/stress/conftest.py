"""The end-to-end tests' fixtures, and the sets of sources that every scene is recorded with."""
import importlib.util
import sys
from pathlib import Path

import pytest

E2E = Path(__file__).resolve().parents[1] / "e2e"
sys.path.insert(0, str(E2E))
spec = importlib.util.spec_from_file_location("e2e_conftest", E2E / "conftest.py")
e2e = importlib.util.module_from_spec(spec)
spec.loader.exec_module(e2e)
pytest.register_assert_rewrite("scene")

import harness  # noqa: E402
from scene import SOURCES, Scene  # noqa: E402

harness.TIMEOUT_S = 600

public_folder, dprof_binary, programs = e2e.public_folder, e2e.dprof_binary, e2e.programs
dprof, module_dprof, agent = e2e.dprof, e2e.module_dprof, e2e.agent


@pytest.fixture(params=SOURCES)
def scene(request, dprof, programs):
    if request.param == "root" and not harness.IS_ROOT:
        pytest.skip("only root can use tracepoints")
    harness.require_sampling()
    return Scene(dprof, programs, request.param)
