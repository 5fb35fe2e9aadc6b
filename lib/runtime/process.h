// This process's part in a recording.
#pragma once

#include "abi/invitation.h"
#include "abi/session.h"
#include "runtime/system.h"

// What a forked child must not inherit. It finds it zeroed.
typedef struct {
    _Alignas(LARGEST_PAGE) _Atomic uint64_t token; // differs from that of any ancestor
    uint32_t pid;
    uint64_t pid_namespace;
} ProcessIdentity;

extern ProcessIdentity process_identity;

// NULL unless the process is being recorded. The memory is never unmapped.
extern Session *_Atomic process_session;

// Joins the recording that the environment names, the first time that libc is ready for it. It
// allocates nothing. False while it is too early.
bool process_start(void);

// The same, and then looks for a recorder among the ancestors, once.
Session *process_find_session(void);

extern Invitation process_invitation;

// Joins the recorder that has written a pending invitation, unless another thread does.
void process_take_invitation(void);

// Joins the session that is open on `fd`, in place of any other, and closes the descriptor.
bool process_adopt_session(int fd);

// Fills in process_identity if a fork has wiped it. False if this process is to stay out.
bool process_identify(Session *session);

// To be called in the child.
void process_see_fork(void);

// The ring's memory in this process; NULL if it cannot be mapped.
RingHead *process_map_ring(Session *session, uint32_t index);

static inline Session *process_current_session(void)
{
    Session *session = atomic_load_explicit(&process_session, memory_order_acquire);
    return session && (atomic_load_explicit(&session->recorder_thread, memory_order_relaxed) &
                       FUTEX_TID_MASK)
               ? session
               : NULL;
}
