"""Runs the fuzz targets one after another. README.md has the details."""
import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

from seeds import TARGETS

# The sanitizer watches the memory, as libFuzzer can take many minutes to report that it ran out.
COMMON = ["-close_fd_mask=3", "-print_final_stats=1", "-rss_limit_mb=0"]
FIXED_RUNS = 2000  # after the seeds
# What is turned off goes by addresses, or by the time.
FIXED = ["-seed=1", "-use_cmp=0", "-use_memmem=0", "-reload=0", "-detect_leaks=0", "-timeout=120"]


def write_seeds(target, folder):
    """Gives libFuzzer's option for them. A folder would be read in no certain order."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    seeds = TARGETS[target]()
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed)
    return "-seed_inputs=" + ",".join(f"{folder.name}/{number}" for number in range(len(seeds)))


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def fuzz(fuzzer, target, arguments):
    folder = fuzzer.parent / "fuzzing" / target
    options = [write_seeds(target, folder / "seeds"), *COMMON]
    shutil.rmtree(folder / "folder", ignore_errors=True)  # which a crash may have left
    if arguments.fixed:
        options += [*FIXED, f"-runs={len(os.listdir(folder / 'seeds')) + FIXED_RUNS}"]
    else:
        (folder / "corpus").mkdir(exist_ok=True)
        options += [f"-max_total_time={arguments.seconds}", "-timeout=20", "corpus"]
    environment = {"FUZZ_TARGET": target, "PATH": os.defpath, "TZ": "UTC",
                   "XDG_CACHE_HOME": os.devnull, "FUZZ_DIGEST": "digest",
                   "UBSAN_OPTIONS": "print_stacktrace=1",
                   "ASAN_OPTIONS": "handle_sigill=1:hard_rss_limit_mb=2048"}
    before = cpu_seconds()
    with open(folder / "log", "w") as log:
        status = subprocess.run([fuzzer, *options], cwd=folder, env=environment,
                                stdin=subprocess.DEVNULL, stderr=log).returncode
    text = (folder / "log").read_text(errors="replace")
    edges = re.findall(r" cov: (\d+)", text)
    runs = re.search(r"number_of_executed_units: (\d+)", text)
    reach = (f"{int(edges[-1]):7,} edges" if edges
             else "failed" if status else f"inputs {(folder / 'digest').read_text()}")
    print(f"{target:12} {int(runs[1]) if runs else 0:11,} runs {cpu_seconds() - before:7.1f} s of "
          f"CPU  {reach}", flush=True)
    if status:
        print(re.split(r"^#\d+\t.*\n", text, flags=re.MULTILINE)[-1], f"It is in {folder}.")
    return status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", type=Path)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=60, help="for each target (default: 60)")
    parser.add_argument("--fixed", action="store_true", help="a short run that is always the same")
    arguments = parser.parse_intermixed_args()
    for target in set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target '{target}'; --help lists them")
    sys.exit(not all([fuzz(arguments.fuzzer.resolve(), target, arguments)
                      for target in arguments.targets or TARGETS]))


if __name__ == "__main__":
    main()
