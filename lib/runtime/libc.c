#include "runtime/libc.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "runtime/system.h"

// glibc's shared library has only __register_atfork, and before 2.34 leaves threads to libpthread.
#pragma weak pthread_atfork
#pragma weak pthread_getcpuclockid
int register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                    void *owner) __asm__("__register_atfork") IF_PRESENT;

// On arm64, libgcc's atomics call this, which musl does not export.
unsigned long getauxval_for_libgcc(unsigned long type) __asm__("__getauxval");
unsigned long getauxval_for_libgcc(unsigned long type)
{
    return getauxval(type);
}

bool libc_is_single_threaded(void)
{
    enum { LINKS_OF_EMPTY_FOLDER = 2 };
    if (&libc_never_had_threads)
        return libc_never_had_threads;
    struct stat threads = {0};
    system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0);
    return threads.st_nlink == LINKS_OF_EMPTY_FOLDER + 1;
}

uint32_t libc_thread_id(void)
{
    if (!pthread_getcpuclockid)
        return 0;
    clockid_t clock; // made from the id
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? (uint32_t) ~(clock >> 3) : 0;
}

void libc_call_after_fork(void (*in_child)(void))
{
    if (pthread_atfork)
        pthread_atfork(NULL, NULL, in_child);
    else if (register_atfork)
        register_atfork(NULL, NULL, in_child, NULL);
}
