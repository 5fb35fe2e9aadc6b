"""The copies of programs that the recorder keeps."""
import os

import pytest

from harness import IS_ROOT, require_sampling
from workers import NO_CACHE, assert_named, assert_unnamed, build_id, place, record


def entries(dprof):
    return list((dprof.cache / "dprof").iterdir())


def test_the_entry_used_longest_ago_goes_first(dprof, programs):
    # Static, so that no library takes up room.
    apps = [place(dprof, programs, name, "-static", at=name) for name in ("old", "mid", "new")]
    limit = apps[0].stat().st_size * 5 // 2
    env = {"DPROF_CACHE_SIZE": str(limit)}
    for app in apps[:2]:
        record(dprof, app, "-o", f"{app.name}.data", env=env)
    kept = {build_id(apps[0]), build_id(apps[2])}
    apps[0].unlink()
    assert_named(dprof, "-i", "old.data", name="old", env=env)
    record(dprof, apps[2], env=env)
    assert {entry.name.split("-")[0] for entry in entries(dprof)} == kept
    assert sum(entry.stat().st_size for entry in entries(dprof)) <= limit


def test_a_file_over_the_limit_does_not_empty_the_cache(dprof, programs):
    app = place(dprof, programs)
    record(dprof, app, env={"DPROF_CACHE_SIZE": "100K"})
    assert sum(entry.stat().st_size for entry in entries(dprof)) <= 100 << 10
    app.unlink()
    assert_named(dprof)


def test_size_0_turns_it_off(dprof, programs):
    record(dprof, place(dprof, programs), env=NO_CACHE)
    assert list(dprof.cache.iterdir()) == []
    assert_named(dprof)


def test_two_recorders_at_once(dprof, programs):
    require_sampling()
    app = place(dprof, programs)
    with open(app, "ab") as padded:
        padded.write(os.urandom(16 << 20))
    for recorder in [dprof.start("record", "-o", name, "--", app, 100) for name in "ab"]:
        dprof.finish(recorder)
    (copy,) = (dprof.cache / "dprof").glob(f"{build_id(app)}*")
    assert copy.read_bytes() == app.read_bytes()
    assert not list(copy.parent.glob("draft*"))
    app.unlink()
    for name in "ab":
        assert_named(dprof, "-i", name)


@pytest.mark.parametrize("is_own, mode", [(True, 0o500), (True, 0o777), (False, 0o777)])
def test_an_unfit_folder_is_left_alone(dprof, programs, is_own, mode):
    if not is_own and not IS_ROOT:
        pytest.skip("only root can make a folder for another user")
    folder = dprof.cache / "dprof"
    folder.mkdir()
    folder.chmod(mode)
    if is_own:
        dprof.give(folder)
    record(dprof, place(dprof, programs))
    assert entries(dprof) == []
    assert_named(dprof)


def test_copies_are_private_and_not_trusted_where_others_can_write(dprof, programs):
    app = place(dprof, programs)
    record(dprof, app)
    app.unlink()
    assert not any(path.stat().st_mode & 0o077 for path in dprof.cache.rglob("*"))
    (dprof.cache / "dprof").chmod(0o777)
    assert_unnamed(dprof)
