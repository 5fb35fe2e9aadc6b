#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/deep_stacks.h"
#include "capture/perf_refusal.h"
#include "capture/sampler_choice.h"
#include "capture/syscall_events.h"
#include "capture/tracer_refusal.h"
#include "capture/trial_call.h"
#include "doctor/probes.h"
#include "object/kallsyms.h"

enum { ENOUGH_LOCKED = 8 << 20 };

Error *probe_perf_events(const MachineSettings *settings, Finding *finding)
{
    return sampler_try_perf_events();
}

// The events wait for an exec of this process, which never comes, so they take no sample.
static Error *try_event(const EventSpec *event, RingPlan *plan)
{
    SCOPED(perf_session_close) PerfSession session = {0};
    // Any rate up to the usual one gets the same rings, and this one is never refused.
    PerfRequest request = {0, event, 1, .frequency = 1, .follow_children = true};
    TRY(perf_session_open(&session, &request));
    *plan = session.plan;
    return NULL;
}

Error *probe_locked_memory(const MachineSettings *settings, Finding *finding)
{
    EventSpec event;
    RingPlan plan = {0};
    TRY(event_parse("cpu-clock", &event));
    Error *refusal = try_event(&event, &plan);
    if (!refusal && plan.stack_bytes == FULL_STACK_BYTES)
        return memory_format(&finding->detail, "%s for each CPU",
                             units_format(UNIT_BYTES, (int64_t)plan.sample_ring).text);
    if (!refusal) {
        finding->verdict = FOUND_PARTLY;
        refusal = error_new("only %s of each stack would be copied; " PERF_MORE_LOCKED_MEMORY,
                            units_format(UNIT_BYTES, plan.stack_bytes).text);
    }
    // The hard limit is what counts, and 'ulimit' cannot raise that.
    if (settings->memlock != SETTING_MISSING && settings->memlock < ENOUGH_LOCKED &&
        strstr(error_message(refusal), PERF_MORE_LOCKED_MEMORY))
        error_free(
            memory_format(&finding->command, "sudo prlimit --pid $$ --memlock=%d", ENOUGH_LOCKED));
    return refusal;
}

Error *probe_sample_rate(const MachineSettings *settings, Finding *finding)
{
    Error *refusal = perf_check_frequency(DEFAULT_FREQUENCY);
    if (refusal)
        error_free(memory_format(&finding->command,
                                 "sudo sysctl kernel.perf_event_max_sample_rate=10000"));
    return refusal;
}

Error *probe_kernel_stacks(const MachineSettings *settings, Finding *finding)
{
    EventSpec event;
    TRY(event_parse("cpu-clock:k", &event));
    memcpy(event.name, "system time", sizeof "system time");
    return try_event(&event, &(RingPlan){0});
}

Error *probe_counters(const MachineSettings *settings, Finding *finding)
{
    EventSpec event;
    TRY(event_parse("cycles", &event));
    return try_event(&event, &(RingPlan){0});
}

Error *probe_tracepoints(const MachineSettings *settings, Finding *finding)
{
    SCOPED(syscall_events_close) SyscallEvents events = {0};
    // The least stack, for the smallest rings.
    SyscallOptions options = {.is_on = true, .tracer = SYSCALLS_BY_TRACEPOINTS, .stack_bytes = 8};
    return syscall_events_open(&events, &options, (PerfRequest){.follow_children = true});
}

Error *probe_watchpoints(const MachineSettings *settings, Finding *finding)
{
    if (deep_stacks_tripwires_work())
        return NULL;
    return error_new("a hardware watchpoint is refused or never fires, as in some virtual "
                     "machines; build programs with deep stacks with -fno-omit-frame-pointer");
}

static void child_end(const pid_t *child)
{
    if (*child > 0 && kill(*child, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(*child, NULL, 0));
}

static pid_t start_idle_child(void)
{
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent)
        pause();
    _exit(0);
}

// Yama tells descendants from other processes, so for a running one, a sibling does the tracing.
static Error *try_ptrace(bool is_running, Finding *finding)
{
    TRY(trial_check_survival(SYS_ptrace, "ptrace"));
    finding->verdict = FOUND_UNTESTED;
    SCOPED(child_end) pid_t target = start_idle_child();
    if (target < 0)
        return error_from_errno(errno, "cannot run a child to try it");
    int code = 0;
    if (is_running) {
        int status = 0;
        TRY(trial_call(SYS_ptrace, PTRACE_SEIZE, target, &status));
        code = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
    } else if (ptrace(PTRACE_SEIZE, target, 0, 0) != 0) {
        code = errno;
    }
    finding->verdict = FOUND_YES;
    return code ? tracer_explain_refusal(code, (uint32_t)target, is_running) : NULL;
}

Error *probe_ptrace_command(const MachineSettings *settings, Finding *finding)
{
    return try_ptrace(false, finding);
}

Error *probe_ptrace_attach(const MachineSettings *settings, Finding *finding)
{
    return try_ptrace(true, finding);
}

Error *probe_kernel_symbols(const MachineSettings *settings, Finding *finding)
{
    static const char path[] = "/proc/kallsyms";
    SCOPED(kallsyms_free) Kallsyms table = {0};
    while (!table.is_read && !table.symbols.count)
        TRY(kallsyms_read_some(&table, path));
    if (table.symbols.count)
        return NULL;
    if (access(path, R_OK) != 0)
        return error_from_errno(errno, "cannot read %s", path);
    if (settings->uid != 0 && (settings->kptr_restrict > 0 || settings->paranoid > 1))
        return error_new("%s hides its addresses; run 'sudo sysctl%s%s'", path,
                         settings->kptr_restrict > 0 ? " kernel.kptr_restrict=0" : "",
                         settings->paranoid > 1 ? " kernel.perf_event_paranoid=1" : "");
    return error_new("%s hides its addresses; %s", path,
                     settings->kptr_restrict > 1 ? "run 'sudo sysctl kernel.kptr_restrict=1'"
                                                 : "start the container with --cap-add SYSLOG");
}
