#include "capture/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/meeting.h"
#include "base/file.h"

static void futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static void *listen_for_doorbell(void *context)
{
    SharedMemory *memory = context;
    Session *session = memory->session;
    // The list stays out of the shared memory, where the target could bend it.
    memory->robust_entry.next = &memory->robust_head.list;
    memory->robust_head = (struct robust_list_head){
        {&memory->robust_entry},
        (long)((uintptr_t)&session->recorder_thread - (uintptr_t)&memory->robust_entry)};
    syscall(SYS_set_robust_list, &memory->robust_head, sizeof memory->robust_head);
    session->recorder_thread = (uint32_t)syscall(SYS_gettid);
    for (uint32_t seen = 0; !memory->is_closing;) {
        syscall(SYS_futex, &session->doorbell, FUTEX_WAIT, seen, &(struct timespec){1, 0}, NULL, 0);
        if (session->doorbell != seen) {
            seen = session->doorbell;
            eventfd_write(memory->bell, 1);
        }
    }
    return NULL;
}

static bool counter_is_steady(void)
{
    SCOPED(buffer_free) Buffer source = {0};
    error_free(
        file_read_all("/sys/devices/system/clocksource/clocksource0/current_clocksource", &source));
    return strcmp(buffer_text(&source), COUNTER_CLOCK_SOURCE "\n") == 0;
}

// The limit on file sizes holds for a memfd too.
static uint32_t rings_allowed(uint32_t ring_size)
{
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t room = limit.rlim_cur - SMALLER(limit.rlim_cur, SESSION_SIZE);
    return (uint32_t)SMALLER(room / ring_span(ring_size), SESSION_MOST_RINGS);
}

void shared_memory_place_descriptor(int *fd, int number)
{
    int moved = fcntl(*fd, F_DUPFD_CLOEXEC, number);
    if (moved < 0)
        return;
    close(*fd);
    *fd = moved;
}

static Error *create_file(SharedMemory *memory, const char *name)
{
    if (!memory->ring_count)
        return error_new("the limit on file sizes leaves no room for the buffers of the runtime; "
                         "raise 'ulimit -f'");
    char title[sizeof MEETING_PREFIX + MEETING_LONGEST_NAME];
    snprintf(title, sizeof title, MEETING_PREFIX "%s", name);
    AUTO_CLOSE int fd = memfd_create(title, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    // Sealed, since reading beyond the end of a shrunken file would be fatal.
    if (fd < 0 || ftruncate(fd, (off_t)ring_file_offset(memory->ring_size, memory->ring_count)) ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return error_from_errno(errno, "cannot make memory to share with the runtime");
    void *session = mmap(NULL, SESSION_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (session == MAP_FAILED)
        return error_from_errno(errno, "cannot map memory to share with the runtime");
    memory->session = session;
    memory->fd = fd;
    fd = -1;
    shared_memory_place_descriptor(&memory->fd, MEETING_SESSION_FD);
    return NULL;
}

Error *shared_memory_open(SharedMemory *memory, const char *name, const SharedMemoryPlan *plan)
{
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    *memory = (SharedMemory){.bell = -1,
                             .ring_size = plan->ring_size,
                             .ring_count = rings_allowed(plan->ring_size),
                             .pid_namespace = namespace.st_ino,
                             .uses_counter = counter_is_steady()};
    TRY(create_file(memory, name));
    Session *session = memory->session;
    session->magic = SESSION_MAGIC;
    session->pid_namespace = memory->pid_namespace;
    session->only_pid = plan->only_pid;
    session->ring_count = memory->ring_count;
    session->ring_size = memory->ring_size;
    session->uses_counter = memory->uses_counter;
    session->recorder_thread = 1; // until the listener is up
    memory->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    // Signals are for the main thread, which may hold back even Ctrl-Z.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int code = memory->bell < 0
                   ? errno
                   : pthread_create(&memory->listener, NULL, listen_for_doorbell, memory);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    memory->has_listener = !code;
    return code ? error_advise(error_from_errno(code, "cannot listen for the runtime"),
                               "free some memory, or raise 'ulimit -u' and 'ulimit -n'")
                : NULL;
}

void shared_memory_close(SharedMemory *memory)
{
    Session *session = memory->session;
    if (!session)
        return;
    if (memory->has_listener) {
        memory->is_closing = true;
        session->doorbell++;
        futex_wake(&session->doorbell);
        pthread_join(memory->listener, NULL);
    }
    session->recorder_thread = 0;
    munmap(TAKE(memory->session), SESSION_SIZE);
    file_close(&memory->fd);
    file_close(&memory->bell);
}

Error *shared_memory_map_ring(const SharedMemory *memory, uint32_t index, RingHead **ring)
{
    void *start = mmap(NULL, ring_span(memory->ring_size), PROT_READ | PROT_WRITE, MAP_SHARED,
                       memory->fd, (off_t)ring_file_offset(memory->ring_size, index));
    if (start == MAP_FAILED)
        return error_no_memory();
    *ring = start;
    return NULL;
}

void shared_memory_unmap_ring(const SharedMemory *memory, RingHead *ring)
{
    if (ring)
        munmap(ring, ring_span(memory->ring_size));
}

void shared_memory_free_ring(const SharedMemory *memory, uint32_t index)
{
    // If it cannot be zeroed, it stays taken.
    if (fallocate(memory->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)ring_file_offset(memory->ring_size, index),
                  (off_t)ring_span(memory->ring_size)) == 0)
        memory->session->ring_states[index] = RING_FREE;
}

void shared_memory_mark_read(const SharedMemory *memory, RingHead *ring, uint32_t position)
{
    memory->session->progress++;
    ring->read = position;
    if (atomic_exchange(&ring->has_waiter, false))
        futex_wake(&ring->read);
}
