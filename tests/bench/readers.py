"""Times the commands that read a recording."""
import process


def dprof_report(bench, path, *options):
    bench.empty_cache()
    return process.run_with_memory([bench.dprof, "report", "-i", path, "--limit", "0", *options])


def perf_report(bench, path, *options):
    command = [*bench.perf, "report", "-i", path, "--stdio", *options]
    return process.run_with_memory(command, bench.cap)


def compare_reports(bench, perf_recordings, dprof_recordings, *options):
    """The costs of perf's runs and of dprof's. Once perf reaches the cap, it is not run again."""
    perf, dprof = [], []
    for theirs, ours in zip(perf_recordings, dprof_recordings):
        dprof.append(dprof_report(bench, ours.path, *options))
        if not any(cost.capped for cost in perf):
            perf.append(perf_report(bench, theirs.path, *options))
    return perf, dprof
