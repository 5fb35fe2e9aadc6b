"""Runs the Makefile on the build that is being tested."""
import os
import subprocess

from harness import ROOT, TIMEOUT_S, require


def make(target, **variables):
    """Nothing is rebuilt, as the compiler and flags of that build are not known here."""
    build = os.path.relpath(os.path.dirname(os.environ.get("DPROF") or ROOT / "build/dprof"), ROOT)
    settings = [f"{name}={value}" for name, value in variables.items()]
    # A strict umask must not keep other users from what is installed.
    subprocess.run([require("make"), "-s", "-C", ROOT, "-o", f"{build}/dprof", f"BUILD={build}",
                    target, *settings], check=True, env={"PATH": os.environ["PATH"]},
                   umask=0o077, timeout=TIMEOUT_S)
