#include "capture/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static const char *const roots[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};

static long read_id(const char *root, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/events/%s/id", root, name);
    return file_read_number(path, -1);
}

static long read_in_private(const char *name)
{
    int ends[2];
    long id = -1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0) {
        // Without the second step, the mount could spread to the namespace that was left.
        if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
            mount("tracefs", roots[0], "tracefs", 0, NULL) == 0)
            id = read_id(roots[0], name);
        _exit(write(ends[1], &id, sizeof id) != sizeof id);
    }
    close(ends[1]);
    if (TEMP_FAILURE_RETRY(read(ends[0], &id, sizeof id)) != sizeof id)
        id = -1;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return id;
}

long tracefs_find(const char *name)
{
    long id = -1;
    for (size_t i = 0; id < 0 && i < COUNT_OF(roots); i++)
        id = read_id(roots[i], name);
    return id < 0 ? read_in_private(name) : id;
}
