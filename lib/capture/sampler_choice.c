#include "capture/sampler_choice.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/perf_refusal.h"
#include "capture/trial_call.h"

Error *sampler_try_perf_events(void)
{
    TRY(trial_check_survival(SYS_perf_event_open, "perf_event_open"));
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    AUTO_CLOSE int fd =
        (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    bool is_forbidden = fd < 0 && (errno == EACCES || errno == EPERM || errno == ENOSYS);
    return is_forbidden ? perf_explain_refusal(errno, NULL) : NULL;
}

static Error *check_ptrace(const RecordOptions *options, bool is_wide)
{
    if (options->events.count)
        return error_new(
            "the ptrace sampler sees only CPU time; leave out -e, or use --sampler perf");
    if (options->syscalls.is_on && options->syscalls.tracer == SYSCALLS_BY_TRACEPOINTS && !is_wide)
        return error_new("tracepoints need perf events, which the ptrace sampler does without; "
                         "leave out --syscall-tracer, or use --sampler perf");
    if (is_wide)
        return error_new("the ptrace sampler cannot record a cgroup or the machine; name processes "
                         "with -p, or use --sampler perf");
    return trial_check_survival(SYS_ptrace, "ptrace");
}

Error *sampler_choose(RecordOptions *options, Error **refusal)
{
    bool is_wide = scope_is_wide(&options->scope);
    *refusal = NULL;
    bool has_choice = options->sampler == SAMPLER_AUTO && !options->events.count && !is_wide;
    if (has_choice)
        *refusal = sampler_try_perf_events();
    if (options->sampler == SAMPLER_AUTO)
        options->sampler = *refusal ? SAMPLER_PTRACE : SAMPLER_PERF;
    if (options->sampler != SAMPLER_PTRACE)
        return has_choice ? NULL : trial_check_survival(SYS_perf_event_open, "perf_event_open");
    if (options->has_default_frequency)
        options->frequency = PTRACE_DEFAULT_FREQUENCY;
    Error *error = check_ptrace(options, is_wide);
    if (error)
        error_free(TAKE(*refusal));
    return error;
}
