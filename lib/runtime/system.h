// System calls made directly: they leave errno alone, are no cancellation points, and cannot be
// interposed. Each returns a negative errno value on failure.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "runtime/machine.h"

#define EXPORTED __attribute__((visibility("default")))
#define INLINED __attribute__((always_inline)) static inline
#define NOT_INLINED __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
// Other models may allocate on first use.
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

// From linux/futex.h, which musl does not bring along.
enum { FUTEX_WAIT, FUTEX_WAKE, FUTEX_TID_MASK = 0x3fffffff };

#define system_call(...) SYSTEM_CALL_OF_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_OF_SIX(number, a, b, c, d, e, f, ...) \
    machine_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline void *as_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

// Whether the 8 bytes there can be read. The kernel reads the new mask before it finds the request
// invalid. No sandbox forbids this call.
static inline bool system_can_read(uint64_t address)
{
    enum { NO_SUCH_ACTION = -1, MASK_SIZE = 8 };
    return system_call(SYS_rt_sigprocmask, NO_SUCH_ACTION, address, NULL, MASK_SIZE) == -EINVAL;
}

// From the result of mmap or mremap; NULL for a failure.
static inline void *system_mapping(long result)
{
    enum { HIGHEST_ERRNO = 4095 };
    return result < 0 && result >= -HIGHEST_ERRNO ? NULL : as_pointer((uint64_t)result);
}

// Zeroed memory that costs nothing until it is touched.
static inline void *system_allocate(size_t size)
{
    return system_mapping(system_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

// A forked child will find these whole pages zeroed. False on a kernel before 4.14.
static inline bool system_wipe_on_fork(void *pages, size_t size)
{
    return system_call(SYS_madvise, pages, size, MADV_WIPEONFORK) == 0;
}

static inline void system_wipe(void *pages, size_t size)
{
    if (system_call(SYS_madvise, pages, size, MADV_DONTNEED) != 0) // as when they are locked
        __builtin_memset(pages, 0, size);
}

static inline void system_wait(void *futex, uint32_t seen, long nanoseconds)
{
    system_call(SYS_futex, futex, FUTEX_WAIT, seen, (&(struct timespec){0, nanoseconds}));
}
