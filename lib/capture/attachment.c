#include "capture/attachment.h"

#include <errno.h>
#include <signal.h>

#include "capture/proc_news.h"

static const uint64_t ROLL_CALL_INTERVAL = 100 * NS_PER_MS;

Error *attachment_begin(Attachment *attachment, Guests *guests, uint32_t pid)
{
    *attachment = (Attachment){guests, pid};
    return guests->heap.interval ? heap_blind_spots_see_exec(&guests->heap.blind_spots, pid) : NULL;
}

void attachment_free(Attachment *attachment)
{
    vector_free(&attachment->tids);
}

// The first thread stays, so that the process does.
static Error *list_ended_threads(Attachment *attachment, uint64_t now)
{
    attachment->tids.count = 0;
    if (now < attachment->next_roll_call)
        return NULL;
    attachment->next_roll_call = now + ROLL_CALL_INTERVAL;
    VECTOR_EACH (thread, &attachment->guests->sink->space.threads)
        if (thread->tid != attachment->pid &&
            tgkill((pid_t)attachment->pid, (pid_t)thread->tid, 0) != 0 && errno == ESRCH)
            TRY(vector_push(&attachment->tids, thread->tid));
    return NULL;
}

// A thread is taken at its word, since it may have ended already.
static Error *add_new_threads(const Attachment *attachment, uint64_t now)
{
    Guests *guests = attachment->guests;
    VECTOR_EACH (guest, &guests->all) {
        if (guest->state != GUEST_NEW || !guest->written)
            continue;
        HelloEvent hello;
        memcpy(&hello, ring_records(guest->ring), sizeof hello);
        SpaceThread *thread;
        if (hello.pid == attachment->pid)
            TRY(space_thread(&guests->sink->space, (TaskMoment){hello.pid, hello.tid, now},
                             &thread));
    }
    return NULL;
}

// A thread that had ended before the rings were read has nothing more in its own; and mappings that
// are read after them hold the code of every event.
Error *attachment_drain(Attachment *attachment)
{
    Guests *guests = attachment->guests;
    TRY(list_ended_threads(attachment, clock_ns(CLOCK_MONOTONIC)));
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    TRY(guests_begin_drain(guests, now));
    TRY(add_new_threads(attachment, now));
    TRY(proc_news_prepare_guests(guests));
    TRY(guests_end_drain(guests));
    VECTOR_EACH (tid, &attachment->tids) {
        TaskMoment task = {attachment->pid, *tid, now};
        TRY(guests_see_exit(guests, task));
        space_exit(&guests->sink->space, task);
    }
    return NULL;
}
