#include "capture/tracer_refusal.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/file.h"
#include "space/proc.h"

enum { YAMA_DESCENDANTS = 1, YAMA_ADMIN = 2, YAMA_NOBODY = 3 };

Error *tracer_explain_refusal(int code, uint32_t tid, bool is_running)
{
    // No thread has this id, so only a filter would give another answer.
    if (ptrace(PTRACE_SEIZE, -1, 0, 0) != 0 && errno != ESRCH)
        return error_with_code(
            EPERM, "a seccomp filter forbids ptrace; start the container with --cap-add "
                   "SYS_PTRACE, or allow the call in its profile");
    uint32_t tracer = proc_read_status(tid).tracer;
    if (tracer)
        return error_with_code(
            EPERM, "process %u is traced already, by process %u; end that debugger or tracer", tid,
            tracer);
    long scope = file_read_number("/proc/sys/kernel/yama/ptrace_scope", 0);
    if (scope >= YAMA_NOBODY)
        return error_with_code(EPERM,
                               "kernel.yama.ptrace_scope is 3, which forbids ptrace; lower it in "
                               "/etc/sysctl.d, and restart the machine");
    if (scope == YAMA_ADMIN || (scope == YAMA_DESCENDANTS && is_running))
        return error_with_code(
            EPERM,
            "kernel.yama.ptrace_scope is %ld, which forbids ptrace here; run as root "
            "(in a container, with --cap-add SYS_PTRACE), or 'sudo sysctl "
            "kernel.yama.ptrace_scope=%d'",
            scope, !is_running);
    if (is_running)
        return error_with_code(
            EPERM,
            "ptrace of process %u is denied (%s); run as its user if it is dumpable, "
            "or as root (in a container, with --cap-add SYS_PTRACE)",
            tid, strerror(code));
    return error_with_code(
        EPERM, "ptrace is denied (%s); look in the SELinux or AppArmor log, or run as root",
        strerror(code));
}
