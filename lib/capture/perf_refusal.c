#include "capture/perf_refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "base/file.h"

enum { OWN_PROCESSES_LEVEL = 2, KERNEL_LEVEL = 1 };

static Error *explain_denial(int code, const EventSpec *event)
{
    long level = file_read_number("/proc/sys/kernel/perf_event_paranoid", OWN_PROCESSES_LEVEL);
    bool is_filtered = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
    // The paranoid level refuses with EACCES, and container runtimes' filters with EPERM or ENOSYS.
    if (!event && is_filtered && (code != EACCES || level <= OWN_PROCESSES_LEVEL))
        return error_new("a seccomp filter forbids perf_event_open, as in most containers; start "
                         "the container with --cap-add PERFMON, or allow the call in its profile");
    if (level > OWN_PROCESSES_LEVEL && code == EACCES)
        return error_new("kernel.perf_event_paranoid is %ld, which forbids perf events; run 'sudo "
                         "sysctl kernel.perf_event_paranoid=2'",
                         level);
    if (event && event_needs_kernel(event) && level > KERNEL_LEVEL)
        return error_new("%s is counted in the kernel, which kernel.perf_event_paranoid=%ld hides; "
                         "run as root, or 'sudo sysctl kernel.perf_event_paranoid=1'",
                         event->name, level);
    if (code == ENOSYS)
        return error_new(
            "this kernel has no perf_event_open; use one built with CONFIG_PERF_EVENTS");
    return error_new("perf_event_open is denied (%s) although kernel.perf_event_paranoid is %ld; "
                     "look in the SELinux or AppArmor log, or run as root",
                     strerror(code), level);
}

Error *perf_explain_refusal(int code, const EventSpec *event)
{
    if (code == EACCES || code == EPERM || code == ENOSYS)
        return explain_denial(code, event);
    if (code == EMFILE)
        return error_new("too many open files for one event on each CPU; raise 'ulimit -n'");
    if (event && event_is_hardware(event) &&
        (code == ENOENT || code == EOPNOTSUPP || code == ENODEV || code == EINVAL))
        return error_new("this CPU cannot sample %s (virtual machines often have no hardware "
                         "counters); leave it out, or use a software event such as page-faults",
                         event->name);
    return error_from_errno(code, "the kernel refuses to sample %s",
                            event ? event->name : "this process");
}

Error *perf_explain_wide_refusal(int code, const char *cgroup)
{
    if (code == EACCES)
        return error_new("recording %s needs privilege; run as root or with CAP_PERFMON, or "
                         "choose your own processes with -p",
                         cgroup ? "a cgroup" : "the whole machine");
    if (cgroup && (code == ENOENT || code == EBADF))
        return error_new("%s has no perf_event controller; with cgroup v1, give the folder under "
                         "/sys/fs/cgroup/perf_event, and with v2, first enable any controller in "
                         "the top cgroup.subtree_control",
                         cgroup);
    return perf_explain_refusal(code, NULL);
}

Error *perf_explain_locked_memory(const LockLimits *limits)
{
    return error_new("no locked memory is left for sample buffers (the limit is %s, and other "
                     "recorders hold the shared allowance); end one, or " PERF_MORE_LOCKED_MEMORY,
                     units_format(UNIT_BYTES, (int64_t)limits->own).text);
}

Error *perf_check_frequency(uint64_t frequency)
{
    long most = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
    if (frequency <= (uint64_t)most)
        return NULL;
    return error_new("%" PRIu64 " Hz is above this kernel's limit; use -F %ld or less, or raise "
                     "kernel.perf_event_max_sample_rate",
                     frequency, most);
}
