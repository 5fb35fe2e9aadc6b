"""Builds of tests/programs/worker.c that a test may change, and checks on their names."""
import re
import shutil
import subprocess

from harness import require

NO_BUILD_ID = "-Wl,--build-id=none"
NO_CACHE = {"DPROF_CACHE_SIZE": "0"}


def tool(name, *arguments, **options):
    return subprocess.run([require(name), *arguments], check=True, capture_output=True, text=True,
                          **options).stdout


def place(dprof, programs, name="alpha", *flags, at="app"):
    """Puts the build whose function is `name` in the working folder, over any file there."""
    path = dprof.folder / at
    path.parent.mkdir(parents=True, exist_ok=True)
    return dprof.give(shutil.copy(programs.build("worker.c", f"-DWORK={name}", *flags), path))


def move(path, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(target)


def split(program, link=False):
    """Strips the program, and returns its debug file."""
    debug = program.with_suffix(".dbg")
    tool("objcopy", "--only-keep-debug", program, debug)
    tool("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * link, program)
    return debug


def build_id(program):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]


def by_build_id(folder, program):
    digits = build_id(program)
    return folder / ".build-id" / digits[:2] / f"{digits[2:]}.debug"


def record(dprof, program, *arguments, **options):
    return dprof.record(*arguments, "--", program, 60, **options)


def module(dprof, *arguments, name="app", **options):
    (found,) = [each for each in dprof.info(*arguments, **options)["modules"]
                if each["name"] == name]
    return found


def assert_named(dprof, *arguments, name="alpha", **options):
    dprof.folded(*arguments, **options).assert_share(f"**;main;{name};step_[i];**", 70)


def assert_unnamed(dprof, *arguments, **options):
    stacks = dprof.folded(*arguments, **options)
    stacks.assert_share("**;app+0x*;**", 70)
    assert not stacks.names() & {"alpha", "omega", "step"}
