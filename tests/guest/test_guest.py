"""What needs a machine of its own: -a, --cgroup and Yama. The scenes are played by `init`."""
import pytest

MS = 1_000_000
OLD_WORK = "_start;**;main;serve;work;**"
NEW_WORK = "**;start_thread;serve;work;**"
NEW_WORK_AS_NAMED_THERE = "libc.so.6*;libc.so.6*;serve;work;**"  # the guest has no debug files


def assert_ms(stacks, pattern, ms):
    """While a loaded host holds the guest up, its clocks run on but it takes no samples."""
    assert 0 < stacks.value(pattern) / MS <= 1.5 * ms, stacks.summary()


@pytest.mark.parametrize("name", ["machine", "cgroup", "agent-machine", "agent-cgroup"])
def test_processes_from_before_and_after_have_whole_stacks(scene, name):
    stacks = scene(name).folded()
    assert_ms(stacks, OLD_WORK, 500)
    assert_ms(stacks, NEW_WORK_AS_NAMED_THERE if "agent" in name else NEW_WORK, 300)


def test_no_work_is_truncated(scene):
    stacks = scene("machine").folded("--by", "process")
    assert not stacks.value("running *;[truncated];**;work;**")


def test_system_calls_have_both_sides(scene):
    assert scene("machine").folded().value("**;__x64_sys_unshare_[k];**")


def test_kernel_threads_are_not_truncated(scene):
    stacks = scene("machine").folded().matching("**;kthread_[k];**")
    assert stacks.value("**;cleanup_net_[k];**"), stacks.summary()
    assert all(frame.endswith("_[k]") for stack in stacks for frame in stack)


def test_the_idle_task_and_the_recorder_are_left_out(scene):
    stacks = scene("machine").folded("--by", "process")
    assert not stacks.value("**;do_idle_[k];**")
    assert not stacks.value("dprof *;**")


@pytest.mark.parametrize("name", ["cgroup", "agent-cgroup"])
def test_a_cgroup_leaves_out_what_runs_beside_it(scene, name):
    stacks = scene(name).folded("--by", "process")
    assert not stacks.names() & {"old_child", "new_child", "kthread"}


@pytest.mark.parametrize("name", ["user-machine", "user-cgroup", "agent-user-machine"])
def test_an_ordinary_user_is_told_what_it_takes(scene, name):
    assert scene(name).status == 125
    assert "run as root or with CAP_PERFMON" in scene(name).err


def test_yama_does_not_hinder_sampling(scene):
    assert_ms(scene("yama").folded(), OLD_WORK, 300)
    assert "yama" not in scene("yama").err.replace("yama.data", "")


def test_yama_is_named_where_it_cuts_stacks(scene):
    assert_ms(scene("yama-deep").folded(), "[truncated];descend;**;work;**", 300)
    assert "sysctl kernel.yama.ptrace_scope=0" in scene("yama-deep").err


def test_wall_time_is_whole_under_yama_but_for_the_stacks_of_waits(scene):
    stacks = scene("yama-wall").folded("--metric", "wall")
    assert stacks.value(OLD_WORK) and stacks.value("[stack not seen];**")
    assert "sysctl kernel.yama.ptrace_scope=0" in scene("yama-wall").err


@pytest.mark.parametrize("name", ["yama-heap", "yama-syscalls", "yama-ptrace"])
def test_what_yama_forbids_is_refused_with_the_remedy(scene, name):
    assert scene(name).status == 125
    assert "sysctl kernel.yama.ptrace_scope=0" in scene(name).err


@pytest.mark.parametrize("name", ["agent-yama-perf", "agent-yama-ptrace"])
def test_yama_lets_even_a_second_worker_read_the_service(scene, name):
    assert_ms(scene(name).folded(), "_start;**;descend;**;work;**", 500)
    assert "has resumed" in scene(name).err
    assert "ptrace_scope" not in scene(name).err and "not seen" not in scene(name).err
