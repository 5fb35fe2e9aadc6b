#include "doctor/checkup.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "doctor/probes.h"

typedef struct {
    const char *name, *purpose;
    Probe *probe;
    enum { NEEDS_NOTHING, NEEDS_PERF, NEEDS_RINGS } need;
    bool is_packaged; // its remedy names a package
} Check;

// The first four decide the sampler.
enum { PERF_EVENTS, LOCKED_MEMORY, SAMPLE_RATE, PTRACE_COMMAND };

static const Check checks[] = {
    [PERF_EVENTS] = {"perf-events", "sampling without stopping the program", probe_perf_events},
    [LOCKED_MEMORY] = {"locked-memory", "buffers for whole stacks", probe_locked_memory,
                       NEEDS_PERF},
    [SAMPLE_RATE] = {"sample-rate", "the default number of samples a second", probe_sample_rate,
                     NEEDS_PERF},
    [PTRACE_COMMAND] = {"ptrace", "--sampler ptrace and --syscalls, on a command",
                        probe_ptrace_command},
    {"ptrace-attach", "the same on your running processes, with -p", probe_ptrace_attach},
    {"kernel-stacks", "samples in the kernel", probe_kernel_stacks, NEEDS_RINGS},
    {"kernel-symbols", "names for the kernel's functions", probe_kernel_symbols},
    {"hardware-counters", "-e cycles and its like", probe_counters, NEEDS_RINGS},
    {"tracepoints", "--syscalls without stopping the program", probe_tracepoints, NEEDS_RINGS},
    {"watchpoints", "callers beyond the first 64 KiB of a stack", probe_watchpoints, NEEDS_PERF},
    {"runtime", "--heap and --calls", probe_runtime},
    {"libcapstone", "showing machine code", probe_capstone, .is_packaged = true},
    {"libcurl", "uploading, and reading from URLs", probe_curl, .is_packaged = true},
    {"libmicrohttpd", "serve, and the agent's --listen", probe_microhttpd, .is_packaged = true},
    {"libdebuginfod", "fetching debug files", probe_debuginfod, .is_packaged = true},
    {"cache", "names for programs that are rebuilt or deleted", probe_cache},
    {"debug-files", "the C library's inner functions and lines", probe_debug_files,
     .is_packaged = true},
};

void checkup_free(Checkup *checkup)
{
    VECTOR_EACH (finding, &checkup->findings) {
        free(finding->detail);
        free(finding->remedy);
        free(finding->command);
    }
    vector_free(&checkup->findings);
}

static MachineSettings read_settings(void)
{
    struct rlimit locked = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    return (MachineSettings){
        .uid = geteuid(),
        .paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", SETTING_MISSING),
        .kptr_restrict = file_read_number("/proc/sys/kernel/kptr_restrict", SETTING_MISSING),
        .ptrace_scope = file_read_number("/proc/sys/kernel/yama/ptrace_scope", SETTING_MISSING),
        .has_seccomp_filter = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER,
        .memlock = locked.rlim_max > INT64_MAX ? SETTING_MISSING : (int64_t)locked.rlim_max,
    };
}

// Remedies quote a sysctl in full, and name a library by its Debian package.
static Error *find_command(const Check *check, Finding *finding)
{
    const char *quoted = strstr(finding->remedy, "'sudo sysctl ");
    if (quoted)
        return memory_format(&finding->command, "%.*s", (int)strcspn(quoted + 1, "'"), quoted + 1);
    const char *package = strstr(finding->remedy, "lib");
    if (!check->is_packaged || !package || strncmp(finding->remedy, "install ", 8) != 0 ||
        access("/usr/bin/apt-get", X_OK) != 0)
        return NULL;
    return memory_format(&finding->command, "sudo apt-get install %.*s",
                         (int)strspn(package, "abcdefghijklmnopqrstuvwxyz0123456789+-."), package);
}

static Error *note_refusal(const Check *check, const char *message, Finding *finding)
{
    if (finding->verdict == FOUND_YES)
        finding->verdict = FOUND_NO;
    // The last, since a path in the cause may hold anything.
    const char *end = NULL;
    for (const char *at = message; (at = strstr(at, "; ")); at++)
        end = at;
    if (!end)
        return memory_format(&finding->detail, "%s", message);
    TRY(memory_format(&finding->detail, "%.*s", (int)(end - message), message));
    TRY(memory_format(&finding->remedy, "%s", end + 2));
    return finding->command ? NULL : find_command(check, finding);
}

// What would make the check fail before it reached its own question; or NULL.
static const char *find_lack(const Check *check, const Finding *earlier)
{
    if (check->need >= NEEDS_PERF && earlier[PERF_EVENTS].verdict != FOUND_YES)
        return "perf events";
    if (check->need == NEEDS_RINGS && earlier[LOCKED_MEMORY].verdict == FOUND_NO)
        return "locked memory";
    return NULL;
}

static Error *run_check(Checkup *checkup, const Check *check)
{
    TRY(vector_push(&checkup->findings, (Finding){check->name, check->purpose}));
    Finding *finding = vector_last(&checkup->findings);
    const char *lack = find_lack(check, checkup->findings.items);
    if (lack) {
        finding->verdict = FOUND_UNTESTED;
        return memory_format(&finding->detail, "it needs %s", lack);
    }
    Error *refusal = check->probe(&checkup->settings, finding);
    if (!refusal || error_code(refusal) == ENOMEM)
        return refusal;
    Error *error = note_refusal(check, error_message(refusal), finding);
    error_free(refusal);
    return error;
}

// The recorder turns to ptrace only where perf events are refused outright.
static const char *choose_sampler(const Finding *found)
{
    if (found[PERF_EVENTS].verdict != FOUND_YES)
        return found[PTRACE_COMMAND].verdict == FOUND_YES ? "ptrace" : NULL;
    return found[LOCKED_MEMORY].verdict != FOUND_NO && found[SAMPLE_RATE].verdict != FOUND_NO
               ? "perf"
               : NULL;
}

Error *checkup_run(Checkup *checkup)
{
    checkup->settings = read_settings();
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        TRY(run_check(checkup, &checks[i]));
    checkup->sampler = choose_sampler(checkup->findings.items);
    return NULL;
}
