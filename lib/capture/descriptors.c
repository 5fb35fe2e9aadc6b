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

static void close_listed(const int *kept, size_t kept_count, bool only_inherited)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        bool stays = fd <= STDERR_FILENO || fd == dirfd(descriptors) ||
                     (only_inherited && fcntl(fd, F_GETFD) != 0);
        for (size_t i = 0; i < kept_count; i++)
            stays |= fd == kept[i];
        if (!stays)
            close(fd);
    }
    closedir(descriptors);
}

void descriptors_drop_inherited(void)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close_listed(NULL, 0, true);
}

void descriptors_keep_only(const int *kept, size_t count)
{
    close_listed(kept, count, false);
}
