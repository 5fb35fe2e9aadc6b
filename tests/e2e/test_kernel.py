"""The kernel's frames and names, which only root may sample."""
import re
from pathlib import Path

import pytest

from harness import IS_ROOT, require

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="only root may sample the kernel")
READ = "_start;**;main;**;*sys_read_[k];**"


def record_without_addresses(dprof, programs):
    """Without this capability, /proc/kallsyms shows only zeros."""
    blind = [require("setpriv"), "--bounding-set=-syslog", "--inh-caps=-syslog"]
    last = dprof.run_program(*blind, "tail", "-1", "/proc/kallsyms", privileged=True).out
    if int(last.split()[0], 16):
        pytest.skip("this kernel shows its addresses to everyone")
    dprof.run_program(*blind, dprof.binary, "record", "--", programs.build("system_calls.c"),
                      privileged=True)


@pytest.fixture(scope="module")
def kallsyms():
    text = Path("/proc/kallsyms").read_text()
    if not re.search(r"^f", text, re.M):
        pytest.skip("this kernel hides its addresses from root")
    return text


@pytest.fixture(scope="module")
def hidden(module_dprof, programs):
    record_without_addresses(module_dprof, programs)
    return module_dprof


def test_names_are_kept_in_the_trace(dprof, programs, kallsyms):
    # The second recording takes the symbols from the cache.
    for _ in range(2):
        dprof.record("--", programs.build("system_calls.c"), privileged=True)
        dprof.folded(privileged=True).assert_share(READ, 70)
        owners = set(re.findall(r"\t(\[\S+\])$", kallsyms, re.M))
        modules = {module["name"] for module in dprof.info(privileged=True)["modules"]
                   if not str(module["path"]).startswith("/")}
        assert {"[kernel]"} <= modules <= owners | {"[kernel]", "[vdso]"}


def test_hidden_addresses_get_a_note(hidden):
    result = hidden.run("report", privileged=True)
    assert "kptr_restrict" in result.out + result.err
    assert "--kallsyms" in result.out + result.err


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_saved_kallsyms_gives_names_and_modules(hidden, kallsyms, newline):
    saved = hidden.folder / "kallsyms"
    saved.write_text(re.sub(r"(?m) vfs_read$", " vfs_read\t[madeup]", kallsyms), newline=newline)
    hidden.folded("--kallsyms", saved, privileged=True).assert_share(READ, 70)
    report = hidden.run("report", "--kallsyms", saved, "--sort", "total", "-n", 0, privileged=True)
    assert re.search(r"^(?=.*\bvfs_read\b).*madeup", report.out, re.M)
    assert "kptr_restrict" not in report.out + report.err


def test_a_kallsyms_without_addresses_is_refused(hidden):
    saved = hidden.folder / "zeros"
    saved.write_text("0000000000000000 T vfs_read\n")
    assert "no kernel symbols" in hidden.error("report", "--kallsyms", saved, privileged=True)
