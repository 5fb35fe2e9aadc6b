#include "base/vector.h"

#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 8, HUGE_PAGE = 2 << 20, LEAST_HUGE_PAGES = 8 };

// A pass over tens of megabytes otherwise spends much of its time on page faults and TLB misses.
// The whole block is advised, or its mapping would split and realloc could no longer move it.
static void ask_for_huge_pages(char *block, size_t size)
{
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    if (size >= (size_t)LEAST_HUGE_PAGES * HUGE_PAGE)
        madvise(block - before, size + before, MADV_HUGEPAGE);
}

Error *vector_grow_items(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    // Every index must fit in 32 bits and differ from NO_ID.
    if (needed >= NO_ID)
        return error_no_memory();
    size_t grown = LARGER(LARGER(needed, *capacity * 2), FIRST_CAPACITY);
    grown = SMALLER(grown, NO_ID - 1);
    void *block;
    memcpy(&block, items, sizeof block);
    block = reallocarray(block, grown, item_size);
    if (!block)
        return error_no_memory();
    ask_for_huge_pages(block, grown * item_size);
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return NULL;
}

Error *vector_resize_items(void *items, size_t *count, size_t *capacity, size_t wanted,
                           size_t item_size)
{
    TRY(vector_reserve_items(items, capacity, wanted, item_size));
    if (wanted > *count) {
        char *block;
        memcpy(&block, items, sizeof block);
        memset(block + *count * item_size, 0, (wanted - *count) * item_size);
    }
    *count = wanted;
    return NULL;
}

size_t sorted_count_up_to(const void *items, size_t count, size_t item_size, size_t key_offset,
                          uint64_t value)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t key;
        memcpy(&key, (const char *)items + middle * item_size + key_offset, sizeof key);
        if (key <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
