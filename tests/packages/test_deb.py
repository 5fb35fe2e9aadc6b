"""The Debian package, unpacked and never installed."""
import re
import shutil
import subprocess

import pytest

from harness import require
from installing import check_cpu_heap_and_calls, files_under, make


@pytest.fixture(scope="module")
def package(built, public_folder):
    return shutil.copyfile(built("dprof_*.deb"), public_folder / "dprof.deb")


@pytest.fixture(scope="module")
def usr(package, public_folder):
    subprocess.run(["dpkg-deb", "--extract", package, public_folder / "deb"], check=True)
    return public_folder / "deb/usr"


def packages_in(dprof, package, field):
    text = dprof.run_program("dpkg-deb", "--field", package, field).out
    return set(re.findall(r"(?:^|, )([^\s,]+)", text))


def test_lintian_has_no_error_or_warning(dprof, package):
    assert dprof.run_program(require("lintian"), "--fail-on", "error,warning", package).out == ""


def test_it_needs_what_is_linked_and_recommends_what_is_loaded_later(dprof, package):
    assert {"libc6", "libdw1", "libncursesw6", "libzstd1"} <= packages_in(dprof, package, "Depends")
    assert packages_in(dprof, package, "Recommends") == {
        "libcapstone4", "libcurl4", "libdebuginfod1", "libmicrohttpd12"}


def test_it_holds_all_that_make_install_installs(usr, tmp_path):
    make("install", PREFIX=tmp_path, ZSH_COMPLETIONS=tmp_path / "share/zsh/vendor-completions")
    packed = {name.removesuffix(".gz") for name in files_under(usr)}
    assert files_under(tmp_path) - packed == {"lib/pkgconfig/dprof.pc"}
    (for_this_architecture,) = usr.glob("lib/*/pkgconfig/dprof.pc")
    assert for_this_architecture.read_text().startswith("prefix=/usr\n")


def test_it_records_cpu_heap_and_calls(dprof, programs, usr):
    dprof.binary = usr / "bin/dprof"
    check_cpu_heap_and_calls(dprof, programs.build("either_libc.c"))
