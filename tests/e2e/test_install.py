"""make install and uninstall, and the installed copy as an ordinary user has it."""
import shlex
import subprocess

import pytest

from harness import ROOT, require
from installing import files_under, make, self_costs


@pytest.fixture(scope="module")
def prefix(public_folder):
    make("install", PREFIX=public_folder / "my prefix")
    return public_folder / "my prefix"


@pytest.fixture
def installed(dprof, prefix):
    dprof.binary = prefix / "bin/dprof"
    dprof.environment["PKG_CONFIG_PATH"] = str(prefix / "lib/pkgconfig")
    return dprof


def pkg_config(dprof, *options):
    return shlex.split(dprof.run_program(require("pkg-config"), *options, "dprof").out)


def build(dprof, programs, *flags):
    dprof.run_program(require("gcc"), "-O2", "-g", "-o", "program",
                      programs.sources / "installed.c", *flags)


def test_it_records_cpu_heap_and_calls_of_a_program_built_with_pkg_config(installed, programs):
    build(installed, programs, *pkg_config(installed, "--cflags", "--libs"))
    installed.run_program("./program")
    installed.record("./program")
    assert self_costs(installed, "samples")["work"] > 0
    assert self_costs(installed, "calls")["all work"] == 1
    assert "work" in installed.run("report").out
    installed.record("--heap=1", "./program")
    assert self_costs(installed, "live-bytes")["work"] == 7000
    assert "work" in installed.run("report", "--leaks").out
    installed.record("--calls", "./program")
    assert self_costs(installed, "calls")["work"] == 7
    assert "work" in installed.run("report").out


def test_pkg_config_links_the_static_runtime(installed, programs):
    build(installed, programs, "-static", *pkg_config(installed, "--static", "--cflags", "--libs"))
    installed.record("--heap=1", "./program")
    assert self_costs(installed, "live-bytes")["work"] == 7000


def test_pkg_config_gives_the_version_of_the_program(installed):
    assert installed.run("--version").out.split()[1:] == pkg_config(installed, "--modversion")


def test_everyone_can_read_it_and_only_its_owner_write(prefix):
    for path in prefix.rglob("*"):
        is_entered_or_run = path.is_dir() or path.parent.name == "bin"
        assert path.stat().st_mode & 0o777 == (0o755 if is_entered_or_run else 0o644), path


def test_every_page_is_in_its_section(prefix):
    pages = {f"man{page.suffix[1:]}/{page.name}" for page in ROOT.glob("man/*.[1-8]")}
    assert "man1/dprof.1" in pages
    assert files_under(prefix / "share/man") == pages


def test_destdir_gets_every_file_and_is_named_in_none(prefix, tmp_path):
    make("install", DESTDIR=tmp_path, PREFIX=tmp_path / "final")
    staged = tmp_path / (tmp_path / "final").relative_to("/")
    assert not (tmp_path / "final").exists()
    assert files_under(staged) == files_under(prefix)
    assert (staged / "lib/pkgconfig/dprof.pc").read_text().startswith(f"prefix={tmp_path}/final\n")


def test_a_tilde_that_the_shell_left_is_not_taken_for_a_folder(tmp_path):
    with pytest.raises(subprocess.CalledProcessError):
        make("install", DESTDIR=f"{tmp_path}/", PREFIX="~/.local")
    assert not list(tmp_path.iterdir())


def test_uninstall_removes_all_of_dprof_and_nothing_else(tmp_path):
    where = {"DESTDIR": tmp_path / "a root", "PREFIX": "/opt/my tools"}
    make("install", **where)
    folder = tmp_path / "a root/opt/my tools"
    others = {"bin/other", "lib/libother.so", "share/man/man1/other.1"}
    for name in others:
        (folder / name).touch()
    for _ in range(2):
        make("uninstall", **where)
        assert files_under(folder) == others
        assert not list(tmp_path.rglob("*dprof*"))
