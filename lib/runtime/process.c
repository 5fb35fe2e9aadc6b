#include "runtime/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/events.h"
#include "abi/meeting.h"
#include "runtime/gperftools_variables.h"
#include "runtime/join.h"
#include "runtime/libc.h"
#include "runtime/sampled_blocks.h"
#include "runtime/thunks.h"

// The static runtime patches nothing.
__attribute__((weak, visibility("hidden"))) void patches_begin(void);

ProcessIdentity process_identity;
struct ThunkArea thunk_area;
Session *_Atomic process_session;
__attribute__((section(INVITATION_SECTION)))
Invitation process_invitation = {SESSION_MAGIC, (const void *)&process_session};

// Each ring stays mapped for the next thread that takes it, here or in a forked child. A thread
// may still be busy with a session that has been replaced, so each has a table of its own.
typedef struct {
    const Session *session;
    RingHead *_Atomic rings[SESSION_MOST_RINGS];
} MappedRings;

static MappedRings *_Atomic mapped_rings;
static _Atomic uint64_t last_token;
static bool kernel_wipes;

static void forget_identity(void)
{
    atomic_store(&process_identity.token, 0);
    sampled_blocks_forget_all();
}

bool process_adopt_session(int fd)
{
    Session *session = system_mapping(
        system_call(SYS_mmap, NULL, SESSION_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
    // No descriptor is kept, so the program may close them all.
    system_call(SYS_close, fd);
    if (!session)
        return false;
    MappedRings *rings = session->magic == SESSION_MAGIC ? system_allocate(sizeof *rings) : NULL;
    if (!rings) {
        system_call(SYS_munmap, session, SESSION_SIZE);
        return false;
    }
    system_call(SYS_madvise, session, SESSION_SIZE, MADV_DONTDUMP);
    atomic_store(&process_session, NULL);
    rings->session = session;
    atomic_store(&mapped_rings, rings);
    // Threads still have the rings of an earlier session, be it only the parent's.
    if (atomic_load(&last_token))
        forget_identity();
    kernel_wipes = system_wipe_on_fork(&process_identity, sizeof process_identity);
    sampled_blocks_prepare();
    if (!process_identify(session))
        return false;
    atomic_store(&process_session, session);
    return true;
}

static uint64_t find_pid_namespace(const Session *session)
{
    static uint64_t inherited;
    struct stat status = {.st_ino = inherited ? inherited : session->pid_namespace};
    // A parent in another namespace has no id in this one.
    if (system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0) != 0 &&
        system_call(SYS_getppid) == 0)
        status.st_ino = SOME_OTHER_NAMESPACE;
    return inherited = status.st_ino;
}

bool process_identify(Session *session)
{
    if (!atomic_load(&process_identity.token)) {
        process_identity.pid_namespace = find_pid_namespace(session);
        process_identity.pid = (uint32_t)system_call(SYS_getpid);
        atomic_compare_exchange_strong(&process_identity.token, &(uint64_t){0},
                                       atomic_fetch_add(&last_token, 1) + 1);
    }
    if (!session->only_pid || session->only_pid == process_identity.pid)
        return true;
    atomic_store(&process_session, NULL);
    return false;
}

RingHead *process_map_ring(Session *session, uint32_t index)
{
    MappedRings *mapped = atomic_load(&mapped_rings);
    if (mapped->session != session)
        return NULL;
    RingHead *ring = atomic_load(&mapped->rings[index]);
    if (ring)
        return ring;
    // With an old size of 0, mremap maps a shared file once more, and as far as is asked.
    uint64_t offset = ring_file_offset(session->ring_size, index);
    char *whole = system_mapping(system_call(
        SYS_mremap, session, 0, offset + ring_span(session->ring_size), MREMAP_MAYMOVE));
    if (!whole)
        return NULL;
    system_call(SYS_munmap, whole, offset);
    ring = (RingHead *)(whole + offset);
    atomic_store(&mapped->rings[index], ring);
    return ring;
}

static void join(int fd)
{
    if (fd >= 0)
        process_adopt_session(fd);
}

bool process_start(void)
{
    static _Atomic bool has_started;
    if (!environ)
        return false;
    if (atomic_exchange(&has_started, true) || getauxval(AT_SECURE))
        return true;
    int saved = errno;
    gperftools_hide_variables();
    const char *name = getenv(MEETING_VARIABLE);
    if (name)
        join(join_by_name(name));
    // No other thread may be in the code that is changed.
    if (patches_begin && process_session && libc_is_single_threaded())
        patches_begin();
    errno = saved;
    return true;
}

void process_take_invitation(void)
{
    if (!atomic_compare_exchange_strong(&process_invitation.state, &(uint8_t){INVITATION_PENDING},
                                        INVITATION_TAKEN))
        return;
    int saved = errno;
    char name[MEETING_LONGEST_NAME + 1] = "";
    memcpy(name, process_invitation.name, MEETING_LONGEST_NAME);
    int fd = process_current_session() ? -1 : join_by_name(name);
    // Unless a later recorder has invited it meanwhile.
    if (fd < 0 || !process_adopt_session(fd))
        atomic_compare_exchange_strong(&process_invitation.state, &(uint8_t){INVITATION_TAKEN},
                                       INVITATION_FAILED);
    errno = saved;
}

Session *process_find_session(void)
{
    static _Atomic bool has_asked;
    process_start();
    if (!atomic_load(&process_session) && !atomic_load(&has_asked) && !getauxval(AT_SECURE)) {
        int saved = errno, fd = join_by_ancestry();
        if (fd >= 0 && atomic_exchange(&has_asked, true))
            system_call(SYS_close, fd);
        else
            join(fd);
        atomic_store(&has_asked, true);
        errno = saved;
    }
    return process_current_session();
}

void process_see_fork(void)
{
    Session *session = atomic_load(&process_session);
    if (!session)
        return;
    if (!kernel_wipes)
        forget_identity();
    // Later might be in a child of vfork, which would pass for this process.
    process_identify(session);
}
