#include "replay/ledger.h"

#include "profile/comparison.h"

void ledger_free(Ledger *ledger)
{
    table_free(&ledger->entries);
}

Error *ledger_add(Ledger *ledger, Sample key, const TraceHeapChange *change)
{
    LedgerEntry *entry;
    TRY(table_put(&ledger->entries, &key, &entry));
    amount_add(&entry->live, change->growth);
    if (change->flags & TRACE_ABANDONED)
        amount_add(&entry->abandoned, change->growth);
    return NULL;
}

static TraceAmount less(TraceAmount amount, TraceAmount taken)
{
    return (TraceAmount){change_of(taken.parts, amount.parts),
                         change_of(taken.bytes, amount.bytes)};
}

Error *ledger_withdraw(Ledger *ledger, RawProfile *raw, uint64_t time, Profile *profile)
{
    VECTOR_EACH (entry, &ledger->entries) {
        // What ended processes never freed would otherwise count as live at the end.
        TraceHeapChange return_of_abandoned = {.flags = TRACE_ABANDONED,
                                               .growth = less((TraceAmount){0}, entry->abandoned)};
        if (entry->abandoned.bytes || entry->abandoned.parts)
            TRY(raw_add_heap_change(raw, entry->key, &return_of_abandoned, time, profile));
        TraceHeapChange release = {
            .flags = entry == vector_last(&ledger->entries) ? TRACE_ENDS_MOMENT : 0,
            .growth = less(entry->abandoned, entry->live)};
        TRY(raw_add_heap_change(raw, entry->key, &release, time, profile));
    }
    table_free(&ledger->entries);
    return NULL;
}

Error *ledger_set_resident(Ledger *ledger, RawProfile *raw, uint64_t bytes, uint64_t time,
                           Profile *profile)
{
    uint64_t total = (uint64_t)raw->history.levels.resident - ledger->resident + bytes;
    ledger->resident = bytes;
    return history_add_resident(&raw->history, total, time, profile);
}
