#include "cmd/agent/outbox.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "cmd/agent/log.h"

enum { USUAL_SPOOL_SIZE = 64 << 20 };
#define LONGEST_STAY (NS_PER_SECOND * 24 * 60 * 60)

// For this agent's destinations, or else for any others.
static unsigned count_waiting(const Outbox *outbox, bool are_own)
{
    SCOPED(upload_spool_close) UploadSpool spool;
    error_free(upload_spool_open(&spool, outbox->path));
    unsigned count = 0;
    VECTOR_EACH (entry, &spool.entries) {
        bool is_own = false;
        for (size_t i = 0; i < outbox->destinations->count; i++)
            is_own |= entry->addressee == outbox->addressees[i];
        count += is_own == are_own;
    }
    return count;
}

Error *outbox_open(const Destinations *destinations, const DestinationOptions *options,
                   Outbox **outbox)
{
    *outbox = NULL;
    if (!destinations->count)
        return NULL;
    AUTO_FREE char *path = NULL;
    TRY(error_wrap(upload_spool_find(options->spool,
                                     tags_find(&destinations->identity.tags, "service"), &path),
                   "nothing will be uploaded"));
    Outbox *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_no_memory();
    snprintf(shared->path, sizeof shared->path, "%s", path);
    shared->destinations = destinations;
    shared->size_limit = options->spool_size ? options->spool_size : USUAL_SPOOL_SIZE;
    for (size_t i = 0; i < destinations->count; i++)
        shared->addressees[i] = upload_spool_addressee(&destinations->items[i]);
    log_message(LEVEL_INFO, "uploads wait in %s", path);
    unsigned others = count_waiting(shared, false);
    if (others)
        log_message(LEVEL_WARNING,
                    "%s has %u upload%s for another address or key; only an agent with those "
                    "sends them, and they are dropped after a day",
                    path, others, units_plural(others));
    *outbox = shared;
    return NULL;
}

bool outbox_has_work(const Outbox *outbox)
{
    return outbox && !outbox->is_stuck && count_waiting(outbox, true);
}

void outbox_close(Outbox *outbox, uint64_t window_count)
{
    if (!outbox)
        return;
    unsigned sent = atomic_load(&outbox->sent), dropped = atomic_load(&outbox->dropped),
             waiting = count_waiting(outbox, true);
    uint64_t lost = window_count - SMALLER(atomic_load(&outbox->windows), window_count);
    char losses[80] = "";
    if (lost)
        snprintf(losses, sizeof losses, "; %" PRIu64 " window%s never reached the spool", lost,
                 units_plural(lost));
    log_message(waiting || dropped || lost ? LEVEL_WARNING : LEVEL_NOTICE,
                "uploads: %u sent, %u dropped, %u left for the next start%s%s%s", sent, dropped,
                waiting, waiting ? " in " : "", waiting ? outbox->path : "", losses);
    munmap(outbox, sizeof *outbox);
}

void outbox_count_dropped(Outbox *outbox, unsigned count, Error *cause)
{
    unsigned total = atomic_fetch_add(&outbox->dropped, count) + count;
    log_failure(LEVEL_ERROR, error_wrap(cause, "dropped %u upload%s (%u so far)", count,
                                        units_plural(count), total));
}

// False if it is being sent or written, or is gone.
static bool evict(const UploadSpool *spool, const SpoolEntry *entry)
{
    AUTO_CLOSE int claim = -1;
    return !log_failure(LEVEL_WARNING, upload_spool_claim(spool, entry, &claim)) && claim >= 0 &&
           !log_failure(LEVEL_WARNING, upload_spool_remove(spool, entry));
}

// Says whether there is room now.
static bool make_room(Outbox *outbox, const UploadSpool *spool, uint64_t size)
{
    VECTOR_EACH (entry, &spool->entries)
        size += upload_spool_entry_size(spool, entry);
    uint64_t now = clock_ns(CLOCK_REALTIME);
    unsigned stale = 0, crowded = 0;
    VECTOR_EACH (entry, &spool->entries) {
        bool is_stale = now > entry->made_unix_ns && now - entry->made_unix_ns > LONGEST_STAY;
        if (!is_stale && size <= outbox->size_limit)
            break;
        uint64_t own_size = upload_spool_entry_size(spool, entry);
        if (evict(spool, entry)) {
            size -= SMALLER(own_size, size);
            ++*(is_stale ? &stale : &crowded);
        }
    }
    if (stale)
        outbox_count_dropped(outbox, stale,
                             error_new("none is kept for over a day; check the destination"));
    if (crowded)
        outbox_count_dropped(outbox, crowded,
                             error_new("the spool is full, so the oldest go; check the "
                                       "destination, or raise --spool-size"));
    return size <= outbox->size_limit;
}

static Error *store(Outbox *outbox, uint64_t addressee, const Parcel *parcel)
{
    uint64_t size = upload_spool_parcel_size(parcel);
    SCOPED(upload_spool_close) UploadSpool spool;
    TRY(upload_spool_open(&spool, outbox->path));
    if (size > outbox->size_limit || !make_room(outbox, &spool, size))
        return error_new("its %s do not fit in the spool; raise --spool-size",
                         units_format(UNIT_BYTES, (int64_t)size).text);
    TRY(upload_spool_add(&spool, addressee, parcel));
    outbox->is_stuck = false;
    return NULL;
}

void outbox_put(Outbox *outbox, const Upload *upload)
{
    if (!outbox)
        return;
    for (size_t i = 0; i < outbox->destinations->count; i++) {
        SCOPED(parcels_free) Parcels parcels = {0};
        Error *error = destinations_encode(outbox->destinations, &outbox->destinations->items[i],
                                           upload, &parcels);
        if (error) {
            outbox_count_dropped(outbox, 1, error);
            continue;
        }
        VECTOR_EACH (parcel, &parcels)
            if ((error = store(outbox, outbox->addressees[i], parcel)))
                outbox_count_dropped(outbox, 1, error);
    }
    outbox->windows++;
}
