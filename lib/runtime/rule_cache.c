#include "runtime/rule_cache.h"

_Alignas(LARGEST_PAGE) _Atomic uint64_t rule_cache[1 << RULE_SET_BITS][RULE_WAYS];
_Atomic uint32_t rule_generation;

static void add(RuleReply reply)
{
    uint64_t tag = reply.address >> RULE_SET_BITS;
    if (tag > UINT32_MAX || reply.generation != atomic_load(&rule_generation) ||
        (reply.generation & RULE_UNLOADING) || rule_cache_find(reply.address))
        return;
    _Atomic uint64_t *set = rule_set_of(reply.address);
    atomic_store(&set[1], atomic_exchange(&set[0], tag << 32 | reply.rule));
    if (reply.generation != atomic_load(&rule_generation))
        set[0] = set[1] = 0;
}

void rule_cache_take_replies(RingHead *ring)
{
    uint32_t read = atomic_load(&ring->replies_read), written = atomic_load(&ring->replies_written);
    for (int left = RING_REPLIES; read != written && left; read++, left--)
        add(ring->replies[read % RING_REPLIES]);
    atomic_store(&ring->replies_read, written);
}

void rule_cache_begin_unloading(void)
{
    atomic_fetch_add(&rule_generation, 1);
}

void rule_cache_end_unloading(bool has_unloaded)
{
    if (has_unloaded) {
        system_wipe(rule_cache, sizeof rule_cache);
        atomic_fetch_add(&rule_generation, RULE_UNLOADING + 1);
    }
    atomic_fetch_sub(&rule_generation, 1);
}
