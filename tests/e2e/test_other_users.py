"""Root's dprof among files that another user has put in its way: OTHER USERS in dprof(1)."""
import os
import shutil
import sys

import pytest

from cases import Case
from harness import IS_ROOT, NOBODY, require, require_sampling
from workers import assert_named, assert_unnamed, place, record

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="needs a second user")

ROOTS = {"privileged": True}
PRECIOUS = "root's own\n"
WRITERS = {
    "record": ["record", "-o", "{}", "true"],
    "flight": ["record", "--last", "1s", "-o", "{}", "true"],
    "pack": ["pack", "-o", "{}"],
    "flame": ["flame", "-o", "{}"],
    "export": ["export", "--format", "folded", "-o", "{}"],
    "export-pprof": ["export-pprof", "-o", "{}"],
}


@pytest.fixture
def vault(dprof):
    """A folder of root's with one file, which must both stay as they are."""
    folder = dprof.folder.parent / "vault"
    folder.mkdir(0o700)
    (folder / "file").write_text(PRECIOUS)
    yield folder
    assert os.listdir(folder) == ["file"]
    assert (folder / "file").read_text() == PRECIOUS


def plant(link, target):
    link.symlink_to(target)
    os.lchown(link, NOBODY, NOBODY)
    return link


@pytest.fixture(scope="module")
def trace(module_dprof, programs):
    record(module_dprof, place(module_dprof, programs))
    return module_dprof.folder / "dprof.data"


@pytest.fixture(params=WRITERS)
def write(request, dprof, trace):
    shutil.copy(trace, dprof.folder)

    def write(path):
        words = [word.format(path) for word in WRITERS[request.param]]
        return dprof.run(*words, status=None, **ROOTS)
    return write


def test_no_output_follows_their_link(dprof, write, vault):
    plant(dprof.folder / "to-file", vault / "file")
    plant(dprof.folder / "to-nothing", vault / "new")
    plant(dprof.folder / "to-folder", vault)
    (dprof.folder / "roots").symlink_to("to-file")
    (dprof.folder / "roots-too").symlink_to("to-folder/file")
    for path in ("to-file", "to-nothing", "to-folder/file", "to-folder/new", "roots", "roots-too"):
        result = write(path)
        assert result.status and "is another user's symbolic link; choose" in result.err, path


def test_their_link_does_not_lead_on_to_roots_folder_within_theirs(dprof, write):
    (dprof.folder / "theirs/roots").mkdir(parents=True)
    plant(dprof.folder / "link", dprof.give(dprof.folder / "theirs"))
    assert "link is another user's symbolic link" in write("link/roots/new").err
    assert not os.listdir(dprof.folder / "theirs/roots")


def test_a_user_namespace_does_not_make_their_link_roots(dprof, trace):
    shared = dprof.folder / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    (dprof.folder / "own").write_text(PRECIOUS)
    dprof.give(dprof.folder / "own")
    (shared / "link").symlink_to("../own")
    os.lchown(shared / "link", 4002, 4002)
    export = [*dprof.in_namespace(), dprof.binary, "export", "--format", "folded", "-i", trace]
    assert "another user's" in dprof.run_program(*export, "-o", "shared/link", status=1).err
    assert (dprof.folder / "own").read_text() == PRECIOUS


def test_a_container_may_write_to_its_own_descriptors(dprof, trace):
    """Its top folder is its own, while /proc/self and the links in /dev are a stranger's."""
    script = """mkdir top; mount -t tmpfs none top
        for name in bin dev lib lib64 proc tmp usr; do
            [ ! -e /$name ] || { mkdir top/$name; mount --rbind /$name top/$name; }
        done
        /usr/sbin/chroot top "$@" | cat"""
    result = dprof.run_program(*dprof.in_namespace("--mount"), "sh", "-ec", script, "sh",
                               dprof.binary, "export", "--format", "folded", "-i", trace,
                               "-o", "/dev/stdout")
    assert "main" in result.out, result.err


def test_their_link_may_lead_to_their_own_folder_and_roots_anywhere(dprof, write):
    (dprof.folder / "theirs").mkdir()
    plant(dprof.folder / "link", dprof.give(dprof.folder / "theirs"))
    (dprof.folder / "roots").symlink_to("link/second")
    for path in ("link/first", "roots"):
        write(path).check(0)
    assert sorted(os.listdir(dprof.folder / "theirs")) == ["first", "second"]
    assert (dprof.folder / "roots").is_symlink()


def test_what_is_in_the_way_is_replaced_and_not_written_into(dprof, write, vault):
    os.link(vault / "file", dprof.folder / "out")
    plant(dprof.folder / "out.old", vault / "file")
    write("out").check(0)
    assert (dprof.folder / "out").read_bytes() != PRECIOUS.encode()


def test_their_fifo_gets_nothing(dprof, write):
    os.mkfifo(dprof.folder / "out")
    dprof.give(dprof.folder / "out")
    result = write("out")
    assert result.status and "it is another user's" in result.err


def test_their_pipe_does_as_standard_output(dprof, trace):
    result = dprof.run_program("sh", "-c", '"$@" | cat', "-", dprof.binary, "flame", "-i", trace,
                               "-o", "/dev/stdout")
    assert "<svg" in result.out
    reading, writing = os.pipe()
    os.fchown(writing, NOBODY, NOBODY)
    process = dprof.start("flame", "-i", trace, "-o", "/dev/stdout", stdout=writing, **ROOTS)
    os.close(writing)
    with open(reading) as pipe:
        assert "<svg" in pipe.read()
    dprof.finish(process)


@pytest.mark.parametrize("option, value", [
    ("--trace-dir", "link"), ("--trace-dir", "link/below"), ("--log-mode", "link/file"),
    ("--log-mode", "./to-file"), ("--spool", "link"), ("--spool", "link/below"),
    ("--debug-pprof-prefix", "link/")])
def test_the_agent_does_not_follow_their_link(agent, vault, option, value):
    plant(agent.folder / "link", vault)
    plant(agent.folder / "to-file", vault / "file")
    result = agent.run("--url", f"unix://{agent.folder}/nobody-listens", option, value, "--",
                       "sh", "-c", "i=0; while [ $i -lt 150000 ]; do i=$((i+1)); done", status=None,
                       env={"TMPDIR": str(agent.folder)}, **ROOTS)
    assert "is another user's symbolic link" in result.err


def test_a_log_is_not_added_to_a_file_of_their_choice(agent, vault):
    os.link(vault / "file", agent.folder / "second-name")
    (agent.folder / "theirs").touch()
    agent.dprof.give(agent.folder / "theirs")
    for name, cause in [("second-name", "has a second name"), ("theirs", "is another user's")]:
        assert cause in agent.run("--dry-run", "--log-mode", f"./{name}", status=None, **ROOTS).err


@pytest.mark.parametrize("kind", ["theirs", "their group's", "their link"])
def test_their_configuration_is_not_read_by_default(agent, kind):
    path = real = agent.folder / "ddprof.toml"
    if kind == "their link":
        real = agent.folder / "roots.toml"
        plant(path, real)
    real.write_text('service = "planted"')
    if kind != "their link":
        os.chown(path, NOBODY if kind == "theirs" else 0, NOBODY)
        path.chmod(0o664)
    result = agent.run("--dry-run", **ROOTS)
    assert "planted" not in result.out and "name it with --config" in result.err
    assert "planted" in agent.run("--dry-run", "--config", path, **ROOTS).out


@pytest.mark.parametrize("variable, name", [("CPUPROFILE", "link/file"), ("HEAPPROFILE", "link/x")])
def test_a_gperftools_profile_does_not_follow_their_link(dprof, vault, variable, name):
    require_sampling()
    plant(dprof.folder / "link", vault)
    old_dump = vault / "x.0001.heap"
    old_dump.touch()
    result = dprof.run_program("env", f"LD_PRELOAD={dprof.binary.parent}/libdprof.so",
                               f"{variable}={name}", require("true"), **ROOTS)
    assert "is another user's symbolic link" in result.err
    old_dump.unlink()


def test_root_leaves_their_home_alone(dprof, programs, agent):
    home = dprof.folder.parent
    for env in ({}, {"XDG_CACHE_HOME": ""}):
        record(dprof, place(dprof, programs), env=env, **ROOTS)
    for env in ({}, {"XDG_STATE_HOME": str(home / "state")}):
        agent.run("--url", f"unix://{agent.folder}/nobody-listens", "--", "true",
                  env=env | {"TMPDIR": str(dprof.folder)}, **ROOTS)
    assert sorted(os.listdir(home)) == ["cache", "work"] and not os.listdir(dprof.cache)


def test_roots_cache_is_not_believed_where_they_could_swap_it(dprof, programs, public_folder):
    base = public_folder / f"roots-{dprof.folder.parent.name}"
    options = {"env": {"XDG_CACHE_HOME": str(base)}} | ROOTS
    app = place(dprof, programs)
    record(dprof, app, **options)
    app.unlink()
    assert_named(dprof, **options)
    base.chmod(0o777)
    assert_unnamed(dprof, **options)
    base.chmod(0o1777)
    assert_named(dprof, **options)
    dprof.give(base).chmod(0o700)
    assert_unnamed(dprof, **options)


def test_debuginfod_keeps_nothing_in_their_home(dprof, programs):
    app = place(dprof, programs)
    record(dprof, app, **ROOTS)
    app.unlink()
    result = dprof.run("report", env={"DEBUGINFOD_URLS": f"file://{dprof.folder}"}, **ROOTS)
    assert "set DEBUGINFOD_CACHE_PATH" in result.out
    assert not os.listdir(dprof.cache)


def test_a_program_cannot_call_a_private_file_its_source(dprof, programs):
    source = dprof.folder / "private/worker.c"
    source.parent.mkdir()
    shutil.copy(programs.sources / "worker.c", source)
    source.chmod(0o600)
    record(dprof, place(dprof, programs, "alpha",
                        f"-fdebug-prefix-map={programs.sources}={source.parent}"))
    for command in (["annotate", "alpha"], ["pack", "--with-code", "-o", "packed"]):
        result = dprof.run(*command, **ROOTS)
        assert f"{source} was left out" in " ".join((result.out + result.err).split())
        result = dprof.run(*command, "--source-dir", source.parent, **ROOTS)
        assert "left out" not in result.out + result.err


def test_a_map_that_anyone_can_write_is_ignored(dprof, programs):
    case = Case("stacks/jit_untrusted_map.c")
    case.record(dprof, programs, "./prog anyone", **ROOTS)
    case.check(dprof, **ROOTS)
    assert "can be written by anyone" in dprof.run("report", **ROOTS).out


IMPOSTOR = """
import os, socket, subprocess, sys
server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
server.bind("\\0dprof/1.0")
os.seteuid(65534)
server.listen()
os.seteuid(0)
client = subprocess.Popen([sys.argv[1], "snapshot", str(os.getpid()), "secret"])
with server.accept()[0] as connection:
    print(len(connection.recv(4096)))
sys.exit(client.wait())
"""


def test_their_socket_is_not_taken_for_the_recorder_of_roots_process(dprof):
    alone = [require("unshare"), "--net"]
    if dprof.run_program(*alone, "true", status=None, **ROOTS).status:
        pytest.skip("root may not make namespaces here")
    result = dprof.run_program(*alone, sys.executable, "-c", IMPOSTOR, dprof.binary, status=1,
                               **ROOTS)
    assert result.out == "0\n" and "no recorder of yours" in result.err


@pytest.mark.parametrize("mask", ["ffffffffffffffff", "0000ff0f00380007"])
def test_a_target_that_spoils_the_shared_memory_does_not_end_the_recording(dprof, programs, mask):
    dprof.record("--heap=1", programs.build("heap_guests/vandal.c"), mask, status=7, **ROOTS)
    assert dprof.info(**ROOTS)["complete"]
    dprof.run("report", "--metric", "alloc-bytes", **ROOTS)
