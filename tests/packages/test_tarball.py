"""The tarball, moved, and in roots that hold nothing else but one C library."""
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from agent_run import Agent
from backends import Datadog, make_certificate
from examples import ProfileServer
from harness import ROOT, require, require_sampling
from installing import check_cpu_heap_and_calls, check_heap, files_under
from recording import wait_until
from serving import Served
from tmux import Tmux

COMPILERS = {"glibc": "gcc", "musl": "musl-gcc"}


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def unpack(built, folder):
    folder.mkdir(parents=True)
    output("tar", "-C", folder, "--strip-components=1", "-xf", built("dprof-*.tar.gz"))
    return folder


@pytest.fixture(scope="module")
def unpacked(built, public_folder):
    return unpack(built, public_folder / "first").rename(public_folder / "moved: $HOME; é")


@pytest.fixture
def moved(dprof, unpacked):
    dprof.binary = dprof.folder / "link"
    dprof.binary.symlink_to(unpacked / "bin/dprof")
    return dprof


@pytest.fixture(scope="module", params=COMPILERS)
def root(request, built, public_folder, programs):
    """It has /opt/dprof, /program with its C library, and a static /env."""
    root = public_folder / request.param
    unpack(built, root / "opt/dprof")
    program = programs.build("either_libc.c", compiler=COMPILERS[request.param])
    shutil.copy(program, root / "program")
    shutil.copy(require("busybox"), root / "env")
    (loader,) = re.findall(r"interpreter: (.*)]", output("readelf", "-l", program))
    for path in {loader, *re.findall(r"=> (/\S+)", output(loader, "--list", program))}:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    (root / "etc").mkdir()
    (root / "etc/hosts").write_text("127.0.0.1 profiles.test\n")
    shutil.copy(ROOT / "tests/packages/enter-root", root)
    return root


@pytest.fixture
def enter(dprof, root):
    """Words to put before a command."""
    return [*dprof.in_namespace("--mount"), str(dprof.give(root) / "enter-root"), str(root)]


@pytest.fixture
def confined(dprof, enter):
    dprof.binary = dprof.folder.parent / "confined"
    dprof.binary.write_text(f'#!/bin/sh\nexec {shlex.join(enter)} /opt/dprof/bin/dprof "$@"\n')
    dprof.binary.chmod(0o755)
    return dprof


@pytest.fixture
def recorded(confined):
    confined.record("/program")
    return confined


def test_moved_and_linked_to_it_records_cpu_heap_and_calls(moved, programs):
    check_cpu_heap_and_calls(moved, programs.build("either_libc.c"))


def test_pkg_config_links_the_static_runtime_from_where_it_is(dprof, programs, root):
    dprof.binary = root / "opt/dprof/bin/dprof"
    flags = dprof.run_program(require("pkg-config"), "--static", "--libs", "dprof",
                              env={"PKG_CONFIG_PATH": f"{root}/opt/dprof/lib/pkgconfig"}).out
    check_heap(dprof, programs.build("either_libc.c", "-static", *flags.split(),
                                     compiler=COMPILERS[root.name]))


def test_the_runtime_asks_for_no_version_of_glibc(unpacked):
    assert "GLIBC" not in output("readelf", "--version-info", unpacked / "lib/libdprof.so")


def test_the_runtime_also_builds_with_musl(dprof, programs, built):
    build = dprof.folder / "build"
    output("make", "-s", "-C", ROOT, f"BUILD={build}", f"CC={require('musl-gcc')}",
           "CFLAGS=-O2 -Werror", build / "libdprof.so")
    dprof.binary = shutil.copy(built("dprof"), build)
    check_cpu_heap_and_calls(dprof, programs.build("either_libc.c", compiler="musl-gcc"))


def test_every_borrowed_file_has_its_licence(unpacked):
    licences = unpacked / "share/doc/dprof/licences"
    packages = dict(re.findall(r"^libexec/(\S+) +(\S+)", (licences / "README").read_text(), re.M))
    borrowed = {re.sub("^terminfo/.*", "terminfo", name)
                for name in files_under(unpacked / "libexec")}
    assert borrowed - set(packages) == {"dprof-program", "gconv/gconv-modules"}
    for package in [*packages.values(), "libiberty-dev"]:
        text = (licences / package).read_bytes()
        assert text == Path("/usr/share/doc", package, "copyright").read_bytes()
    assert (licences / "common-licenses/LGPL-2.1").is_file()


def test_a_copy_of_the_launcher_alone_says_what_it_lacks(dprof, unpacked):
    dprof.binary = shutil.copy(unpacked / "bin/dprof", dprof.folder)
    assert "keep the unpacked folder whole" in dprof.error("--version", status=125)


def test_it_records_cpu_heap_and_calls(confined):
    check_cpu_heap_and_calls(confined, "/program")


def test_it_samples_with_ptrace(confined):
    confined.record("--sampler", "ptrace", "/program")
    assert confined.info()["samples"] > 0


def test_the_environment_is_the_targets_own_and_does_not_reach_the_loader(confined, enter):
    require_sampling()
    settings = ["/env", "LD_PRELOAD=/no/such.so", "LOCPATH=/a", "LD_LIBRARY_PATH=/b",
                "DPROF_HELD_LD_X=c"]
    alone = confined.run_program(*enter, *settings, "/env")
    under = confined.run_program(*enter, *settings, "/opt/dprof/bin/dprof", "record", "/env")
    assert under.out == alone.out
    assert "such.so" not in under.err


def test_doctor_finds_every_library_and_does_not_take_its_own_libc_for_the_systems(confined):
    checks = json.loads(confined.run("doctor", "--format", "json").out)["checks"]
    verdicts = {check["name"]: check["verdict"] for check in checks}
    for name in "runtime", "libcapstone", "libcurl", "libmicrohttpd", "libdebuginfod":
        assert verdicts[name] == "yes", name
    assert verdicts["debug-files"] == "untested"


def test_annotate_shows_machine_code(recorded):
    assert re.search(r"\bretq?\b", recorded.run("annotate", "--asm", "in_main").out)


def test_tui_knows_the_terminal_and_its_characters(confined):
    (confined.folder / "stacks").write_text("main;größe 1\n")
    terminal = Tmux(confined, "dprof tui -i stacks; echo status $?.")
    wait_until(lambda: re.search("größe|status ", terminal.screen()))
    assert "größe" in terminal.screen()
    terminal.press("q")
    assert "status 0." in terminal.wait_for("status ")


def test_serve_answers(recorded):
    with Served(recorded) as served:
        assert "in_main" in served.profile()["functions"]["labels"]


def test_it_resolves_a_name_and_reads_utf16(confined):
    with ProfileServer("main;größe 5\n".encode("utf-16")) as server:
        url = f"http://profiles.test:{server.server_port}/"
        assert confined.run("export", "--format", "folded", "-i", url).out == "main;größe 5\n"


def test_upload_speaks_https(recorded):
    certificate = make_certificate(recorded.folder)
    key = "0123456789abcdef" * 2
    with Datadog(api_key=key, certificate=certificate) as server:
        Agent(recorded).upload("--agentless", "true", "--url", server.url,
                               env={"DD_API_KEY": key, "SSL_CERT_FILE": str(certificate[0])})
    assert server.uploads[0].profile.total("cpu-time", "in_main") > 0


def test_agent_delivers(confined):
    with Datadog() as server:
        assert Agent(confined).run("--url", server.url, "--", "/program").out == "done\n"
    assert server.uploads[0].profile.total("cpu-time", "in_main") > 0


def test_the_runtime_finds_dprof_for_gperftools_variables(confined, enter):
    require_sampling()
    confined.run_program(*enter, "/env", "LD_PRELOAD=/opt/dprof/lib/libdprof.so",
                         "CPUPROFILE=cpu.prof", "/program")
    assert "in_main" in confined.run("report", "-i", "cpu.prof").out
