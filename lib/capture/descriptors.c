#include "capture/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

// Once a process has threads, each growth of its table waits some milliseconds for the other CPUs.
static void grow_table(uint64_t count)
{
    AUTO_CLOSE int any = open("/", O_PATH | O_CLOEXEC);
    int last = fcntl(any, F_DUPFD_CLOEXEC, (int)SMALLER(count - 1, INT32_MAX));
    file_close(&last);
}

void descriptors_allow_more(void)
{
    enum { USUALLY_ENOUGH = 16384 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    grow_table(SMALLER(limit.rlim_cur, USUALLY_ENOUGH));
}

bool descriptors_allow(uint64_t count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < count &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){count, count}) != 0)
        return false;
    grow_table(count);
    return true;
}

void descriptors_drop_inherited(void)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    closedir(descriptors);
}
