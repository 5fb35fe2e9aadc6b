// Keeps the machine out of a run, so that an input always takes the same path, and no path in it
// opens a file. The linker's --wrap sends the calls here.
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "capture/tracefs.h"
#include "tests/fuzz/fuzz.h"

typeof(clock_gettime) __wrap_clock_gettime;
typeof(sched_getaffinity) __wrap_sched_getaffinity;
typeof(tracefs_find) __wrap_tracefs_find;
typeof(file_open_regular) __wrap_file_open_regular, __real_file_open_regular;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){FUZZ_NOW / NS_PER_SECOND};
    return 0;
}

// With one CPU, nothing starts a thread.
int __wrap_sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    CPU_ZERO_S(size, set);
    CPU_SET_S(0, size, set);
    return 0;
}

long __wrap_tracefs_find(const char *name)
{
    return -1;
}

Error *__wrap_file_open_regular(const char *path, int *fd, struct stat *status)
{
    // A relative name is of a file in the fuzzer's own folder.
    bool is_own = strcmp(path, FUZZ_FILE) == 0 || (*path != '/' && !strstr(path, ".."));
    return __real_file_open_regular(is_own ? path : "", fd, status);
}

int fuzz_make_file(Bytes contents)
{
    int fd = memfd_create("input", 0);
    REQUIRE(!file_write_all(fd, contents));
    futimens(fd, (struct timespec[]){{1}, {1}});
    return fd;
}

void fuzz_fill_file(Bytes contents)
{
    AUTO_CLOSE int fd = fuzz_make_file(contents);
    REQUIRE(dup2(fd, FUZZ_FD) == FUZZ_FD);
}
