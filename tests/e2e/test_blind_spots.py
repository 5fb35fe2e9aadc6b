"""What sampling cannot see is said, and is never filled in with a guess."""
import os
import shutil

import pytest


@pytest.fixture
def program(programs):
    return programs.build("blind_spots.c")


def notes(dprof, *options):
    return "\n".join(dprof.report(*options)["notes"])


def test_an_unused_buffer_cuts_only_the_first_stacks(dprof, program):
    dprof.record(program, "buffer")
    dprof.folded().assert_share("_start;**;main;with_untouched_buffer;moment", 50)


def test_a_lasting_hole_in_the_stack_has_its_own_reason(dprof, program):
    dprof.record(program, "hole")
    dprof.folded().assert_share("[truncated];with_untouched_buffer;moment", 50)
    assert "never touched" in notes(dprof) and "unwind tables" not in notes(dprof)


def test_the_time_of_brief_threads_is_reported_missing(dprof, program):
    dprof.record("-F", 199, "sh", "-c", f"{program} brief; {program} brief")
    assert "has no samples" in notes(dprof)


def test_a_frame_pointer_is_not_followed_before_it_is_set(dprof, programs):
    flags = "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables", "-g0"
    dprof.record(programs.build("blind_spots.c", *flags), "wrapped")
    dprof.folded().assert_share("_start;**;main;direct_caller;shrink_wrapped", 90)


def test_zeros_under_a_frame_pointer_are_no_root(dprof, program):
    dprof.record(program, "generated")
    dprof.folded().assert_share("[truncated];[jit]", 90)


def test_samples_keep_the_name_that_their_thread_had(dprof, program):
    dprof.record(program, "first", "second", "second")
    shares = {row["name"]: row["self_percent"] for row in dprof.report("--by", "thread")["rows"]}
    assert 20 < shares["first"] < 45 and 55 < shares["second"] < 80
    assert dprof.info()["threads"] == 1


def test_children_that_were_left_out_are_not_called_system_time(dprof, program):
    dprof.record("--no-inherit", "-F", 20, "sh", "-c", f"{program} brief; true")
    assert "--no-inherit" in notes(dprof) and "system time" not in notes(dprof)


def test_a_program_that_is_copied_over_with_itself_still_unwinds(dprof, program):
    dprof.give(shutil.copy(program, dprof.folder / "copy"))
    dprof.record("sh", "-c", f"./copy buffer; cp {program} copy; ./copy second")
    dprof.folded("--comm", "second").assert_share("_start;**;main;work", 90)


def test_files_that_are_no_longer_run_are_let_go(dprof):
    script = ("for n in 1 2 3 4 5; do cp /bin/true t$n; ./t$n; sleep 0.05; rm t$n; done; "
              "for n in $(seq 100); do ls -l /proc/$PPID/fd | grep -q '/t. .deleted' || exit 0; "
              "sleep 0.2; done; exit 1")
    dprof.record("sh", "-c", script)


def test_a_reader_of_stdout_need_not_wait_for_the_command(dprof):
    recorder = dprof.start("record", "-o", "-", "--duration", "100ms", "sleep", 1000)
    trace = recorder.stdout.read()
    assert recorder.poll() is None
    assert dprof.info("-i", "-", input=trace)["complete"]


def test_an_empty_selection_names_its_cause(dprof, program):
    dprof.record(program, "first")
    assert "'nothing'" in notes(dprof, "--focus", "work", "--focus", "nothing")
    assert "no thread" in notes(dprof, "--comm", "fir")
    assert "choose a time within" in dprof.error("report", "--time", "1h-")
    assert "not a folder" in dprof.error("report", "--debug-dir", os.devnull, status=2)
