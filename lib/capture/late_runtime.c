#include "capture/late_runtime.h"

#include <errno.h>
#include <stdio.h>

#include "abi/invitation.h"
#include "object/object.h"

#define RESTART "restart it under 'dprof record --heap' or 'dprof agent'"

// Where the process has its invitation; 0 if it has none.
static uint64_t locate(const Space *space, uint32_t pid, bool *has_runtime)
{
    const ProcessEntry *entry = table_find(&space->processes, &pid);
    if (!entry)
        return 0;
    VECTOR_EACH (mapping, &entry->process->mappings) {
        const Object *object = mapping->image->object;
        if (!mapping->image->is_runtime)
            continue;
        *has_runtime = true;
        uint64_t section = object ? object_section_address(object, INVITATION_SECTION) : 0, linked;
        if (section && object_address_of(object, mapping->offset, &linked))
            return mapping->start - linked + section;
    }
    return 0;
}

static bool read_whole(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    return address && proc_read_memory(pid, address, bytes, size) == size;
}

static bool is_being_recorded(uint32_t pid, const Invitation *invitation)
{
    uint64_t session;
    uint32_t recorder;
    return read_whole(pid, (uint64_t)invitation->session, &session, sizeof session) && session &&
           read_whole(pid, session + offsetof(Session, recorder_thread), &recorder,
                      sizeof recorder) &&
           (recorder & FUTEX_TID_MASK);
}

static Error *check(const Space *space, uint32_t pid, uint64_t *address)
{
    bool has_runtime = false;
    *address = locate(space, pid, &has_runtime);
    if (!has_runtime)
        return error_new("recording the heap needs " RUNTIME_FILE_NAME
                         ", which process %u has not loaded; " RESTART
                         ", or with that library in LD_PRELOAD to attach later",
                         pid);
    Invitation invitation = {0};
    if (*address && !read_whole(pid, *address, &invitation, sizeof invitation) && errno == EPERM)
        return error_new("--heap must write to the memory of process %u, which is forbidden; run "
                         "as root, or 'sudo sysctl kernel.yama.ptrace_scope=0', or " RESTART,
                         pid);
    if (invitation.magic != SESSION_MAGIC)
        return error_new("process %u has a " RUNTIME_FILE_NAME " of another version, or one that "
                         "was deleted since; " RESTART,
                         pid);
    if (is_being_recorded(pid, &invitation))
        return error_new("the runtime of process %u serves another recording; use 'dprof snapshot "
                         "%u', or end that one first",
                         pid, pid);
    return NULL;
}

static Error *invite(uint32_t pid, uint64_t address, const char *meeting)
{
    char name[MEETING_LONGEST_NAME] = "";
    snprintf(name, sizeof name, "%s", meeting);
    if (proc_write_memory(pid, address + offsetof(Invitation, name), name, sizeof name) &&
        proc_write_memory(pid, address + offsetof(Invitation, state),
                          &(uint8_t){INVITATION_PENDING}, 1))
        return NULL;
    return error_from_errno(errno, "cannot reach the runtime of process %u", pid);
}

static Error *bring_in(Guests *guests, uint32_t pid, const char *meeting)
{
    uint64_t address;
    // Just before, so that nothing is written to a process that has run exec meanwhile.
    TRY(check(&guests->sink->space, pid, &address));
    TRY(invite(pid, address, meeting));
    // Silence may only mean that it does not allocate.
    TRY(heap_blind_spots_see_exec(&guests->heap.blind_spots, pid));
    heap_blind_spots_see_runtime(&guests->heap.blind_spots, pid);
    return NULL;
}

static Error *bring_in_any(Guests *guests, const Scope *scope, const char *meeting)
{
    Sink *sink = guests->sink;
    bool has_warned = false;
    VECTOR_EACH (pid, &scope->pids) {
        Error *failure =
            table_find(&sink->space.processes, pid) ? bring_in(guests, *pid, meeting) : NULL;
        Error *error = failure && !has_warned ? sink_warn(sink, "some allocations are not seen: %s",
                                                          error_message(failure))
                                              : NULL;
        has_warned |= failure != NULL;
        error_free(failure);
        TRY(error);
    }
    return NULL;
}

static Error *bring_in_all(Guests *guests, const Scope *scope, const char *meeting)
{
    VECTOR_EACH (pid, &scope->pids)
        TRY(check(&guests->sink->space, *pid, &(uint64_t){0}));
    VECTOR_EACH (pid, &scope->pids)
        TRY(bring_in(guests, *pid, meeting));
    return NULL;
}

Error *late_runtime_invite(Guests *guests, const Scope *scope, const char *meeting)
{
    TRY((scope->is_loose ? bring_in_any : bring_in_all)(guests, scope, meeting));
    return sink_note(guests->sink,
                     "blocks that were allocated before this recording began are not seen");
}

Error *late_runtime_review(Sink *sink, const Scope *scope)
{
    VECTOR_EACH (pid, &scope->pids) {
        Invitation invitation;
        if (read_whole(*pid, locate(&sink->space, *pid, &(bool){false}), &invitation,
                       sizeof invitation) &&
            invitation.state == INVITATION_FAILED)
            TRY(sink_warn(sink,
                          "process %u could not reach the recorder, so none of its allocations "
                          "are seen; run dprof as its user, and inside its namespaces",
                          *pid));
    }
    return NULL;
}
