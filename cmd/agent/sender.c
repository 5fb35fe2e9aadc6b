#include "cmd/agent/sender.h"

#include <errno.h>
#include <signal.h>

#include "base/file.h"
#include "cmd/agent/attempt.h"
#include "cmd/agent/log.h"

// After this many 5xx or time-outs in a row, the oldest parcel may be the cause, and others get
// their turns.
enum { TRIES_BEFORE_SKIPPING = 3 };

// The sender's state for one destination.
typedef struct {
    const Destination *to;
    uint64_t addressee;
    Experience *known;
    uint64_t due;                  // by the monotonic clock
    unsigned failures, suspicions; // in a row
    bool is_empty, has_given_up;
} Lane;

typedef struct {
    Outbox *outbox;
    Lane lanes[MOST_DESTINATIONS];
    bool is_last;
} Sender;

static void back_off(Sender *sender, Lane *lane, Error *error, Setback setback)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC), wait = attempt_wait(++lane->failures, setback);
    lane->suspicions = setback.is_suspect ? lane->suspicions + 1 : 0;
    lane->due = now + wait;
    lane->known->not_before = now + setback.asked_wait;
    lane->has_given_up = sender->is_last;
    // A long outage is logged ever more rarely.
    LogLevel level = lane->failures & (lane->failures - 1) ? LEVEL_INFO : LEVEL_WARNING;
    if (sender->is_last)
        log_failure(LEVEL_WARNING, error_wrap(error, "an upload stays in the spool"));
    else
        log_failure(level, error_wrap(error, "try %u failed, and the next is in %s", lane->failures,
                                      units_format(UNIT_NANOSECONDS, (int64_t)wait).text));
}

static Error *send_claimed(Sender *sender, Lane *lane, const UploadSpool *spool,
                           const SpoolEntry *entry, int claim)
{
    Outbox *outbox = sender->outbox;
    SCOPED(parcel_free) Parcel parcel = {0};
    Error *error = upload_spool_read(claim, &parcel);
    Setback setback = {.may_pass = error && error_code(error) != EBADMSG};
    if (!error)
        error = attempt_send(lane->to, &parcel, outbox->destinations->timeout, &setback);
    if (error && setback.may_pass) {
        back_off(sender, lane, error, setback);
        if (lane->suspicions >= TRIES_BEFORE_SKIPPING)
            lane->known->suspect = entry->made_unix_ns;
        return NULL;
    }
    if (error) {
        outbox_count_dropped(outbox, 1, error);
    } else {
        outbox->sent++;
        if (lane->failures)
            log_message(LEVEL_WARNING, "%s takes uploads again", lane->to->name);
        log_message(LEVEL_INFO, "sent %s to %s",
                    units_format(UNIT_BYTES, (int64_t)buffer_size(&parcel.body)).text,
                    lane->to->name);
    }
    lane->failures = lane->suspicions = 0;
    return upload_spool_remove(spool, entry);
}

// One try, at the oldest of the lane's parcels that no other agent is sending.
static Error *take_turn(Sender *sender, Lane *lane)
{
    SCOPED(upload_spool_close) UploadSpool spool;
    TRY(upload_spool_open(&spool, sender->outbox->path));
    size_t count = 0, skipped = 0;
    VECTOR_EACH (entry, &spool.entries) {
        if (entry->addressee != lane->addressee)
            continue;
        skipped += entry->made_unix_ns <= lane->known->suspect;
        spool.entries.items[count++] = *entry;
    }
    lane->is_empty = !count;
    for (size_t i = 0; i < count; i++) {
        const SpoolEntry *entry = &spool.entries.items[(skipped + i) % count];
        AUTO_CLOSE int claim = -1;
        TRY(upload_spool_claim(&spool, entry, &claim));
        if (claim >= 0)
            return send_claimed(sender, lane, &spool, entry, claim);
    }
    lane->due = clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;
    lane->has_given_up = sender->is_last;
    return NULL;
}

// Gives each lane that is due a turn. *next is when one is due again, or UINT64_MAX for never.
static Error *take_turns(Sender *sender, uint64_t *next)
{
    bool has_work = false;
    *next = UINT64_MAX;
    for (size_t i = 0; i < sender->outbox->destinations->count; i++) {
        Lane *lane = &sender->lanes[i];
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        lane->has_given_up |= sender->is_last && now < lane->known->not_before;
        if (!lane->has_given_up && (sender->is_last || lane->is_empty || now >= lane->due))
            TRY(take_turn(sender, lane));
        if (lane->has_given_up)
            continue;
        has_work |= !lane->is_empty;
        *next = SMALLER(*next, sender->is_last ? 0 : lane->due);
    }
    if (!has_work)
        *next = UINT64_MAX;
    return NULL;
}

void sender_run(Outbox *outbox, bool is_last)
{
    Sender sender = {outbox, .is_last = is_last};
    for (size_t i = 0; i < outbox->destinations->count; i++)
        sender.lanes[i] = (Lane){&outbox->destinations->items[i], outbox->addressees[i],
                                 &outbox->experiences[i], outbox->experiences[i].not_before};
    // Blocked, so that a request under way is finished and not sent twice.
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    for (uint64_t next;;) {
        if (log_failure(LEVEL_ERROR, take_turns(&sender, &next))) {
            outbox->is_stuck = true;
            return;
        }
        if (next == UINT64_MAX)
            return;
        uint64_t now = clock_ns(CLOCK_MONOTONIC), wait = next > now ? next - now : 0;
        struct timespec span = timespec_of(wait);
        sender.is_last |= sigtimedwait(&stop, NULL, &span) == SIGTERM;
    }
}
