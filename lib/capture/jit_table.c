#include "capture/jit_table.h"

enum {
    PAGE_SHIFT = 12,
    LARGEST_FUNCTION = 64 << 20,
    LONGEST_NAME = 4096,
    MOST_LINKS = 1 << 23,
    // Of one page's functions, only so many of the newest are looked at.
    LONGEST_SEARCH = 4096,
};

void jit_table_free(JitTable *table)
{
    vector_free(&table->functions);
    table_free(&table->pages);
    vector_free(&table->links);
    arena_free(&table->names);
}

static uint32_t generation_on_page(const JitTable *table, const JitPage *page,
                                   const JitFunction *added)
{
    uint64_t first = LARGER(added->start, page->page << PAGE_SHIFT);
    uint64_t last = SMALLER(added->start + added->size - 1, ((page->page + 1) << PAGE_SHIFT) - 1);
    uint32_t generation = 0, link = page->first_link;
    for (size_t i = 0; link && i < LONGEST_SEARCH; i++, link = table->links.items[link - 1].next) {
        const JitFunction *old = &table->functions.items[table->links.items[link - 1].function];
        if (old->start < added->start + added->size && added->start < old->start + old->size)
            generation = LARGER(generation, old->generation + 1);
        // Whatever lay here before that one has a lower generation still.
        if (old->start <= first && last < old->start + old->size)
            break;
    }
    return generation;
}

Error *jit_table_add(JitTable *table, uint64_t start, uint64_t size, uint64_t time, Bytes name)
{
    if (!size || size > LARGEST_FUNCTION || start + size < start || !name.size)
        return NULL;
    name.size = SMALLER(name.size, LONGEST_NAME);
    table->is_full = table->links.count > MOST_LINKS;
    if (table->is_full)
        return NULL;
    JitFunction added = {start, size, time, arena_copy(&table->names, name.data, name.size)};
    if (!added.name)
        return error_no_memory();
    TRY(vector_push(&table->functions, added));
    JitFunction *function = vector_last(&table->functions);
    for (uint64_t number = start >> PAGE_SHIFT; number <= (start + size - 1) >> PAGE_SHIFT;
         number++) {
        JitPage *page;
        TRY(table_put(&table->pages, &number, &page));
        uint32_t generation = generation_on_page(table, page, function);
        function->generation = LARGER(function->generation, generation);
        TRY(vector_push(&table->links,
                        (JitLink){(uint32_t)table->functions.count - 1, page->first_link}));
        page->first_link = (uint32_t)table->links.count;
    }
    return NULL;
}

JitFunction *jit_table_find(const JitTable *table, uint64_t address, uint64_t time)
{
    uint64_t number = address >> PAGE_SHIFT;
    const JitPage *page = table_find(&table->pages, &number);
    JitFunction *found = NULL;
    uint32_t link = page ? page->first_link : 0;
    for (size_t i = 0; link && i < LONGEST_SEARCH; i++, link = table->links.items[link - 1].next) {
        JitFunction *function = &table->functions.items[table->links.items[link - 1].function];
        if (address - function->start >= function->size)
            continue;
        found = function;
        if (function->time <= time)
            break;
    }
    return found;
}
