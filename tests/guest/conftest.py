"""Boots a guest once, in software emulation, and gives the tests what its scenes left."""
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
pytest.register_assert_rewrite("harness", "stacks")

from harness import Dprof, require  # noqa: E402
from programs import Programs  # noqa: E402

PATIENCE_S = 600  # only ends a hang


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def install(root, program):
    """With its libraries, each at its path here, where the traces will be read."""
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for path in [str(program), *re.findall(r"(/\S+) \(0x", libraries)]:
        copy = root / path.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    (root / "bin" / Path(program).name).symlink_to(program)


def make_initramfs(root, programs):
    for name in ("bin", "dev", "out", "proc", "sys", "tmp"):
        (root / name).mkdir(parents=True)
    busybox = shutil.copy(require("busybox"), root / "bin")
    for program in programs:
        install(root, program)
    for name in output(busybox, "--list", text=True).split():
        if not os.path.lexists(root / "bin" / name):
            (root / "bin" / name).symlink_to("busybox")
    shutil.copy(HERE / "init", root)
    shutil.copy(Path(os.environ["DPROF"]).with_name("libdprof.so"), root)
    output("chmod", "-R", "a+rX", root)
    return output(require("cpio"), "--quiet", "-o", "-H", "newc", "-R", "0:0", cwd=root,
                  input=output("find", ".", cwd=root))


def boot(folder):
    output(require("qemu-system-x86_64"), "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "512",
           "-nodefaults", "-display", "none", "-no-reboot", "-kernel", os.environ["GUEST_KERNEL"],
           "-initrd", "initramfs", "-append", "console=ttyS0 quiet panic=-1 mitigations=off",
           "-serial", "file:console", "-serial", "file:out.tar", cwd=folder, timeout=PATIENCE_S)
    assert (folder / "out.tar").stat().st_size, (folder / "console").read_text(errors="replace")


class Scene:
    def __init__(self, dprof, name):
        self.dprof = dprof
        self.trace = f"{name}.data"
        self.err = (dprof.folder / f"{name}.err").read_text()
        self.status = int((dprof.folder / f"{name}.status").read_text())

    def folded(self, *arguments):
        assert self.status == 0, self.err
        return self.dprof.folded("-i", self.trace, *arguments, privileged=True)


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """Gives the Scene of a name."""
    folder = tmp_path_factory.mktemp("guest")
    binary = Path(os.environ["DPROF"])
    # pthread_exit would load libgcc_s, unseen by ldd.
    running = Programs(folder / "programs").build("running.c", "-Wl,--no-as-needed", "-lgcc_s")
    programs = [binary, running, require("setpriv")]
    (folder / "initramfs").write_bytes(make_initramfs(folder / "root", programs))
    boot(folder)
    with Dprof(binary, folder / "home") as dprof, tarfile.open(folder / "out.tar") as archive:
        archive.extractall(dprof.folder)
        yield lambda name: Scene(dprof, name)
