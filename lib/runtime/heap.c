#include "runtime/heap.h"

#include "runtime/stack.h"

PER_THREAD uint64_t heap_bytes_left;
_Atomic uint16_t heap_least_count = 1;

static PER_THREAD uint64_t random_state;

static uint64_t interval_of(Session *session)
{
    return session ? atomic_load_explicit(&session->heap_interval, memory_order_relaxed) : 0;
}

uint64_t heap_interval(void)
{
    static bool has_started;
    if (UNLIKELY(!__atomic_load_n(&has_started, __ATOMIC_RELAXED)))
        __atomic_store_n(&has_started, process_start(), __ATOMIC_RELAXED);
    if (UNLIKELY(atomic_load_explicit(&process_invitation.state, memory_order_relaxed) ==
                 INVITATION_PENDING))
        process_take_invitation();
    return interval_of(process_current_session());
}

// SplitMix64. The clock keeps threads and forked children from drawing alike.
static uint64_t random_word(void)
{
    uint64_t word = random_state += 0x9e3779b97f4a7c15u + counter_read();
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9u;
    word = (word ^ word >> 27) * 0x94d049bb133111ebu;
    return word ^ word >> 31;
}

// The negative logarithm of a uniform number between 0 and 1, without libm.
static double random_exponential(void)
{
    uint64_t word = random_word() | 1;
    int halvings = __builtin_clzll(word) + 1;
    double mantissa = (double)(word << (halvings - 1) >> 11) * 0x1p-52; // from 1 to 2
    double ratio = (mantissa - 1) / (mantissa + 1), power = ratio, logarithm = 0;
    for (int odd = 1; odd < 24; odd += 2, power *= ratio * ratio)
        logarithm += 2 * power / odd;
    return halvings * 0.6931471805599453 - logarithm;
}

// Gaps without memory give each block the chance 1 - exp(-size / interval), whatever came before.
NOT_INLINED static uint64_t compute_gap(uint64_t interval)
{
    double gap = random_exponential() * (double)interval;
    return gap > 0 ? (uint64_t)gap + 1 : 1;
}

static void after_fork_in_child(void)
{
    process_see_fork();
    // Or all children of one parent would take their first sample at the same byte.
    heap_bytes_left = 0;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    heap_bytes_left = UINT32_MAX; // musl allocates for this, and that block is not the program's
    libc_call_after_fork(after_fork_in_child);
    heap_bytes_left = 0;
}

// The caller of an allocator inside the program may be keeping values in the vector registers.
static uint64_t draw_gap(uint64_t interval)
{
    VectorRegisters saved;
    vector_registers_save(&saved);
    uint64_t gap = compute_gap(interval);
    vector_registers_restore(&saved);
    return gap;
}

bool heap_takes_sample(size_t size)
{
    uint64_t interval = heap_interval();
    if (interval <= 1) {
        heap_bytes_left = 0;
        return interval;
    }
    if (!heap_bytes_left)
        heap_bytes_left = draw_gap(interval);
    if (heap_passes(size))
        return false;
    heap_bytes_left = draw_gap(interval);
    return true;
}

static void count_loss(Session *session)
{
    if (process_current_session())
        atomic_fetch_add(&session->lost_heap_events, 1);
}

INLINED bool open_or_count(Session *session, Message *message)
{
    if (LIKELY(channel_open(session, message)))
        return true;
    count_loss(session);
    return false;
}

// Sees to it that the block's free will be reported.
INLINED bool remember(Session *session, BlockKind kind, const void *block)
{
    if (kind == BLOCK_MAPPED || kind == BLOCK_REMAPPED)
        return true;
    if (interval_of(session) == 1) {
        if (UNLIKELY(atomic_load_explicit(&heap_least_count, memory_order_relaxed)))
            atomic_store(&heap_least_count, 0);
        return true;
    }
    if (sampled_blocks_add(kind, (uint64_t)block))
        return true;
    count_loss(session);
    return false;
}

INLINED Session *session_for_new_blocks(void)
{
    Session *session = process_current_session();
    return interval_of(session) && !atomic_load_explicit(&session->is_paused, memory_order_relaxed)
               ? session
               : NULL;
}

// Field by field: a copy would load in one piece what was stored in several, which is slow.
INLINED void add_block_event(Message *message, BlockEvent event, size_t size)
{
    BlockEvent *record = (BlockEvent *)message->next;
    record->address = event.address;
    if (size > offsetof(BlockEvent, size))
        record->size = event.size;
    if (size > offsetof(BlockEvent, weight))
        record->weight = event.weight;
    event.event.size = (uint32_t)size;
    event.event.ticks = message_ticks(message);
    message_add(message, event.event);
}

void heap_report_block(BlockKind kind, const void *block, size_t size, const Caller *caller)
{
    Session *session = session_for_new_blocks();
    Message message;
    if (!session || !open_or_count(session, &message))
        return;
    uint16_t slot = 0;
    if (!stack_send(&message, caller, &slot))
        count_loss(session);
    else if (remember(session, kind, block))
        add_block_event(&message, (BlockEvent){{EVENT_ALLOCATE, kind, slot}, (uint64_t)block, size},
                        offsetof(BlockEvent, weight));
    channel_close(&message);
    // Until the replies come, each block at that stack costs a copy.
    if (UNLIKELY(slot == STACK_SLOT_ONCE) && interval_of(session) == 1)
        channel_ring_doorbell(session);
}

void heap_report_weighed(const void *block, size_t size, uint64_t weight, void *const *frames,
                         size_t count)
{
    Session *session = session_for_new_blocks();
    Message message;
    if (!session || !open_or_count(session, &message))
        return;
    Event event = {EVENT_ALLOCATE_WEIGHED, BLOCK_CUSTOM, stack_send_given(&message, frames, count)};
    if (remember(session, BLOCK_CUSTOM, block))
        add_block_event(&message, (BlockEvent){event, (uint64_t)block, size, weight},
                        sizeof(BlockEvent));
    channel_close(&message);
}

INLINED bool send_event(Session *session, BlockEvent event, size_t size)
{
    Message message;
    if (!open_or_count(session, &message))
        return false;
    add_block_event(&message, event, size);
    channel_close(&message);
    return true;
}

bool heap_report_free(BlockKind kind, const void *block)
{
    if (!block)
        return false;
    Session *session = process_current_session();
    if (interval_of(session) != 1 && !sampled_blocks_remove(kind, (uint64_t)block))
        return false;
    return session && send_event(session, (BlockEvent){{EVENT_FREE, kind}, (uint64_t)block},
                                 offsetof(BlockEvent, size));
}

void heap_keep(BlockKind kind, const void *block)
{
    Session *session = process_current_session();
    if (session && remember(session, kind, block))
        send_event(session, (BlockEvent){{EVENT_KEEP, kind}, (uint64_t)block},
                   offsetof(BlockEvent, size));
}

static void send_range(BlockKind kind, const void *start, size_t size)
{
    Session *session = heap_interval() ? process_current_session() : NULL;
    if (session)
        send_event(session, (BlockEvent){{EVENT_UNMAP, kind}, (uint64_t)start, size},
                   offsetof(BlockEvent, weight));
}

void heap_report_unmap(const void *start, size_t size)
{
    send_range(BLOCK_MAPPED, start, size);
}

void heap_report_source(const void *start, size_t size)
{
    send_range(BLOCK_REMAPPED, start, size);
}

// The recorder learns from this that the program has a runtime, even if it never allocates.
__attribute__((constructor)) static void greet_recorder(void)
{
    Session *session = heap_interval() ? process_current_session() : NULL;
    Message message;
    if (session && channel_open(session, &message))
        channel_close(&message);
}
