/* dprof.h: steer a recording from the program, and report the blocks of custom allocators.
 *
 * Include it from C or C++; there is nothing to link. Each call does nothing unless the program
 * runs under `dprof record`. dprof.h(3) is the manual.
 *
 *   dprof_stop()              pause the recording
 *   dprof_start()             resume it, or begin one that was started with --paused
 *   dprof_snapshot(label)     name this moment, for `--at LABEL`
 *   dprof_alloc(block, size)  a custom allocator has handed out this block
 *   dprof_free(block)         it is about to take the block back
 *
 *   dprof_region_begin(name)  time a stretch of code, as if it were a call
 *   dprof_region_end(name)
 *   DPROF_REGION(name);       the same, from here to the end of the block
 *
 * For a language that samples its own heap:
 *
 *   dprof_heap_interval()     the mean bytes between samples; 0 if allocations are not recorded
 *   dprof_alloc_sample(id, size, weight, return_addresses, count)
 *                             a sampled block that stands for `weight` bytes; end it by dprof_free
 */
#ifndef DPROF_H
#define DPROF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Entries are only ever added, at the end. */
struct dprof_calls {
    size_t size; /* of this struct, as the runtime knows it */
    void (*start)(void);
    void (*stop)(void);
    void (*snapshot)(const char *label);
    void (*allocated)(const void *block, size_t size);
    void (*freeing)(const void *block);
    size_t (*heap_interval)(void);
    void (*sampled)(const void *id, size_t size, size_t weight, void *const *return_addresses,
                    size_t count);
    void (*region_begin)(const char *name);
    void (*region_end)(const char *name);
};

#ifdef __cplusplus
}
#endif

#ifndef DPROF_RUNTIME_ITSELF

/* Macros, so that no frame of this header's appears in a stack. */
#define dprof_start dprof_calls_()->start
#define dprof_stop dprof_calls_()->stop
#define dprof_snapshot dprof_calls_()->snapshot
#define dprof_alloc dprof_calls_()->allocated
#define dprof_free dprof_calls_()->freeing
#define dprof_heap_interval dprof_calls_()->heap_interval
#define dprof_alloc_sample dprof_calls_()->sampled
#define dprof_region_begin dprof_calls_()->region_begin
#define dprof_region_end dprof_calls_()->region_end

#define DPROF_REGION(name)                              \
    const char *DPROF_JOIN_(dprof_region_, __COUNTER__) \
        __attribute__((cleanup(dprof_leave_), unused)) = dprof_enter_(name)
#define DPROF_JOIN_(a, b) DPROF_PASTE_(a, b)
#define DPROF_PASTE_(a, b) a##b

/* The rest of this file is private. It finds the runtime, once. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const struct dprof_calls dprof_runtime __attribute__((weak, visibility("default")));

/* Weak, so that nothing need be linked; and declared here, so that no feature macro matters. */
static void *dprof_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));
static char *dprof_dlerror_(void) __attribute__((weakref("dlerror")));
extern ssize_t dprof_readlink_(const char *, char *, size_t) __asm__("readlink");

static __inline__ void dprof_no_mark_(void)
{
}
static __inline__ void dprof_no_text_(const char *label)
{
    (void)label;
}
static __inline__ void dprof_no_alloc_(const void *block, size_t size)
{
    (void)block, (void)size;
}
static __inline__ void dprof_no_free_(const void *block)
{
    (void)block;
}
static __inline__ size_t dprof_no_interval_(void)
{
    return 0;
}
static __inline__ void dprof_no_sample_(const void *id, size_t size, size_t weight,
                                        void *const *return_addresses, size_t count)
{
    (void)id, (void)size, (void)weight, (void)return_addresses, (void)count;
}

static __inline__ long dprof_parent_(long pid)
{
    char text[128] = "";
    const char *name_end;
    int fd;
    sprintf(text, "/proc/%ld/stat", pid);
    fd = open(text, O_RDONLY);
    if (fd < 0)
        return 0;
    name_end = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    return name_end && sscanf(name_end, ") %*c %ld", &pid) == 1 ? pid : 0;
}

/* `dprof record` alone puts nothing into a program, but holds the runtime open as descriptor 200.
 * It is taken only from an ancestor that runs as this user or as root. */
static __inline__ void *dprof_load_(void)
{
    static const char name[] = "/libdprof.so";
    /* Looked up, because naming it makes the linker warn in a static program. */
    void *address = dprof_dlsym_(NULL, "dlopen"), *(*load)(const char *, int);
    long pid;
    if (!address)
        return NULL;
    memcpy(&load, &address, sizeof load);
    for (pid = getppid(); pid > 0; pid = dprof_parent_(pid)) {
        char link[64], path[1024] = "";
        struct stat owner;
        size_t length;
        sprintf(link, "/proc/%ld/fd/200", pid);
        length = dprof_readlink_(link, path, sizeof path - 1) > 0 ? strlen(path) : 0;
        *strrchr(link, '/') = 0;
        if (length >= sizeof name && strcmp(path + length - (sizeof name - 1), name) == 0 &&
            stat(link, &owner) == 0 && (owner.st_uid == geteuid() || owner.st_uid == 0))
            return load(path, 2 /* RTLD_NOW */);
    }
    return NULL;
}

static __inline__ const void *dprof_find_(void)
{
    const struct dprof_calls *volatile linked = &dprof_runtime;
    void *found, *library;
    if (linked)
        return linked;
    if (!dprof_dlsym_ || !getauxval(AT_BASE) || getauxval(AT_SECURE))
        return NULL;
    found = dprof_dlsym_(NULL, "dprof_runtime");
    if (!found && (library = dprof_load_()) != NULL)
        found = dprof_dlsym_(library, "dprof_runtime");
    if (!found && dprof_dlerror_)
        dprof_dlerror_();
    return found;
}

static const struct dprof_calls *dprof_found_ __attribute__((unused));

__attribute__((noinline, unused)) static const struct dprof_calls *dprof_look_(void)
{
    static const struct dprof_calls nothing = {sizeof(struct dprof_calls),
                                               dprof_no_mark_,
                                               dprof_no_mark_,
                                               dprof_no_text_,
                                               dprof_no_alloc_,
                                               dprof_no_free_,
                                               dprof_no_interval_,
                                               dprof_no_sample_,
                                               dprof_no_text_,
                                               dprof_no_text_};
    static __thread int is_looking; /* looking may allocate, from an allocator that calls here */
    const struct dprof_calls *calls = &nothing;
    const void *found;
    int saved = errno;
    if (is_looking)
        return calls;
    is_looking = 1;
    found = dprof_find_();
    memcpy(&calls, &found, sizeof found);
    if (!calls || calls->size < sizeof *calls)
        calls = &nothing;
    __atomic_store_n(&dprof_found_, calls, __ATOMIC_RELEASE);
    is_looking = 0;
    errno = saved;
    return calls;
}

static __inline__ const struct dprof_calls *dprof_calls_(void)
{
    const struct dprof_calls *calls = __atomic_load_n(&dprof_found_, __ATOMIC_ACQUIRE);
    return calls ? calls : dprof_look_();
}

static __inline__ const char *dprof_enter_(const char *name)
{
    dprof_region_begin(name);
    return name;
}

static __inline__ void dprof_leave_(const char **name)
{
    dprof_region_end(*name);
}

#ifdef __cplusplus
}
#endif

#endif
#endif
