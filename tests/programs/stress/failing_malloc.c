// A preload that fails allocation number $FAIL_AT, and with $FAIL_REST all later ones. With
// $FAIL_AT at 0 it fails none, and writes their number to the file "allocations". Programs that
// are started from here do not get it.
//
// libdw, capstone and glibc's glob are spared, as they would crash by themselves.
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static atomic_long made;
static long fail_at;
static bool fails_rest;

__attribute__((constructor)) static void start(void)
{
    made = 0;
    fail_at = atol(getenv("FAIL_AT"));
    fails_rest = getenv("FAIL_REST");
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void tell(void)
{
    FILE *file = fail_at ? NULL : fopen("allocations", "w");
    if (file) {
        fprintf(file, "%ld\n", made);
        fclose(file);
    }
}

static _Thread_local bool is_in_glob;

int glob(const char *pattern, int flags, int on_error(const char *, int), glob_t *found)
{
    typeof(glob) *real = dlsym(RTLD_NEXT, "glob");
    is_in_glob = true;
    int result = real(pattern, flags, on_error, found);
    is_in_glob = false;
    return result;
}

static bool is_spared(const void *caller)
{
    Dl_info place;
    return dladdr(caller, &place) &&
           (strstr(place.dli_fname, "/libdw") || strstr(place.dli_fname, "/libcapstone") ||
            (place.dli_sname && strstr(place.dli_sname, "tsearch")));
}

static bool fails(const void *caller)
{
    if (is_in_glob || is_spared(caller))
        return false;
    long number = ++made;
    if (!fail_at || number < fail_at || (number > fail_at && !fails_rest))
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return size && fails(__builtin_return_address(0)) ? NULL : __libc_realloc(block, size);
}
