#include "runtime/sampled_blocks.h"

// A key has 48 bits, split over three levels.
enum { ROOT_BITS = 12, BRANCH_BITS = 13, LEAF_BITS = 23 };
enum { BRANCH_SIZE = sizeof(void *) << BRANCH_BITS, LEAF_SIZE = 1 << LEAF_BITS >> 3 };

typedef void *_Atomic Link;

_Alignas(LARGEST_PAGE) _Atomic uint16_t sampled_counts[SAMPLED_COUNTS];
// Whole pages, since they are wiped.
static struct {
    _Alignas(LARGEST_PAGE) Link links[1 << ROOT_BITS];
} root;
_Static_assert(sizeof sampled_counts % LARGEST_PAGE == 0, "likewise");

void sampled_blocks_prepare(void)
{
    system_wipe_on_fork(sampled_counts, sizeof sampled_counts);
    system_wipe_on_fork(&root, sizeof root);
}

void sampled_blocks_forget_all(void)
{
    system_wipe(sampled_counts, sizeof sampled_counts);
    system_wipe(&root, sizeof root);
}

// An allocator's blocks are at least 8 bytes apart; a pool's need not be.
static uint64_t key_of(BlockKind kind, uint64_t address)
{
    uint64_t custom = UINT64_C(1) << (ROOT_BITS + BRANCH_BITS + LEAF_BITS - 1);
    return kind == BLOCK_CUSTOM ? custom | (address & (custom - 1)) : address >> 3 & (custom - 1);
}

// Makes a missing part if `size` is not 0.
static void *follow(Link *link, size_t size)
{
    void *part = atomic_load(link), *made;
    if (part || !size || !(made = system_allocate(size)))
        return part;
    system_wipe_on_fork(made, size);
    if (atomic_compare_exchange_strong(link, &part, made))
        return made;
    system_call(SYS_munmap, made, size);
    return part;
}

static _Atomic uint64_t *word_of(uint64_t key, bool makes)
{
    Link *branch = follow(&root.links[key >> (BRANCH_BITS + LEAF_BITS)], makes ? BRANCH_SIZE : 0);
    _Atomic uint64_t *leaf =
        branch ? follow(&branch[key >> LEAF_BITS & ((1 << BRANCH_BITS) - 1)], makes ? LEAF_SIZE : 0)
               : NULL;
    return leaf ? &leaf[(key & ((1 << LEAF_BITS) - 1)) / 64] : NULL;
}

bool sampled_blocks_add(BlockKind kind, uint64_t address)
{
    uint64_t key = key_of(kind, address), bit = UINT64_C(1) << key % 64;
    _Atomic uint64_t *word = word_of(key, true);
    if (word && !(atomic_fetch_or(word, bit) & bit))
        atomic_fetch_add(sampled_count_of(address), 1);
    return word != NULL;
}

bool sampled_blocks_remove(BlockKind kind, uint64_t address)
{
    uint64_t key = key_of(kind, address), bit = UINT64_C(1) << key % 64;
    _Atomic uint64_t *word = word_of(key, false);
    if (!word || !(atomic_load_explicit(word, memory_order_relaxed) & bit) ||
        !(atomic_fetch_and(word, ~bit) & bit))
        return false;
    atomic_fetch_sub(sampled_count_of(address), 1);
    return true;
}
