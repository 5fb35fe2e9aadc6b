#include "capture/trial_call.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

Error *trial_call(long number, long first, long second, int *status)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0); // no core file, if a filter kills it
        _exit(syscall(number, first, second, 0L, 0L, 0L) < 0 ? errno : 0);
    }
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0)
        return error_from_errno(errno, "cannot run a child to try it");
    return NULL;
}

Error *trial_check_survival(long number, const char *name)
{
    int status = 0;
    if (prctl(PR_GET_SECCOMP) > 0) // the arguments make no sense, so the call does nothing
        TRY(error_tolerate(trial_call(number, -1, -1, &status)));
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGSYS)
        return NULL;
    return error_new("a seccomp filter kills a process that calls %s; allow the call in its "
                     "profile, or under systemd add SystemCallFilter=%s",
                     name, name);
}
