#include "capture/builtin_allocator.h"

#include "abi/allocators.h"

typedef struct {
    const char *name;
    HookKind hook;
} Form;

// Mappings go through libc, where they are seen anyway.
enum { HOOK_MMAP = HOOK_KINDS, HOOK_MREMAP = HOOK_KINDS, HOOK_MUNMAP = HOOK_KINDS };
#define AS_FORM(name, shape) {#name, (HookKind)HOOK_##shape},
static const Form forms[] = {STANDARD_ALLOCATORS(AS_FORM) FURTHER_ALLOCATORS(AS_FORM)};

void builtin_allocator_free(BuiltinAllocator *allocator)
{
    vector_free(&allocator->entries);
}

// jemalloc is often built with a prefix.
static const char *without_prefix(const char *symbol)
{
    static const char *const prefixes[] = {"_rjem_", "je_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            symbol += strlen(prefixes[i]);
    return symbol;
}

static HookKind hook_for(const char *symbol)
{
    symbol = without_prefix(symbol);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (*forms[i].name == *symbol && strcmp(forms[i].name, symbol) == 0)
            return forms[i].hook;
    return HOOK_KINDS;
}

static const AllocatorEntry *entry_around(const BuiltinAllocator *allocator, uint64_t address)
{
    size_t before = vector_count_up_to(&allocator->entries, start, address);
    const AllocatorEntry *entry = before ? &allocator->entries.items[before - 1] : NULL;
    return entry && address < entry->end ? entry : NULL;
}

AllocatorEntry *builtin_allocator_entry(const BuiltinAllocator *allocator, uint64_t start)
{
    const AllocatorEntry *entry = entry_around(allocator, start);
    return entry && entry->start == start ? (AllocatorEntry *)entry : NULL;
}

static uint64_t find_jemallocs(const Layout *layout, const char *name)
{
    VECTOR_EACH (function, &layout->functions)
        if (strcmp(without_prefix(function->symbol), name) == 0)
            return function->start;
    return 0;
}

// Or the slow path of jemalloc's operator new, which nothing else calls.
static bool is_cold_part(const Layout *layout, uint64_t address)
{
    size_t before = vector_count_up_to(&layout->functions, start, address);
    const char *symbol = before ? layout->functions.items[before - 1].symbol : "";
    return strstr(symbol, ".cold") || strstr(symbol, "fallback_impl");
}

// Each copy of malloc's or free's quick path falls back on one function. A copy outside the known
// entry points was inlined, or has a name that is not known here.
static bool has_unknown_doors(const BuiltinAllocator *allocator, const Survey *survey)
{
    uint64_t allocates = find_jemallocs(survey->layout, "malloc_default");
    uint64_t frees = find_jemallocs(survey->layout, "free_default");
    VECTOR_EACH (transfer, &survey->transfers)
        if ((transfer->target == allocates || transfer->target == frees) &&
            !entry_around(allocator, transfer->address) &&
            !is_cold_part(survey->layout, transfer->address))
            return true;
    return false;
}

static bool has_hook(const Layout *layout, uint64_t start)
{
    for (size_t i = vector_count_up_to(&layout->functions, start, start);
         i && layout->functions.items[i - 1].start == start; i--)
        if (hook_for(layout->functions.items[i - 1].symbol) != HOOK_KINDS)
            return true;
    return false;
}

// As jemalloc's rallocx does.
static bool jumps_to_helper(const Survey *survey, const LayoutFunction *function)
{
    VECTOR_EACH (transfer, &survey->transfers)
        if (transfer->address - function->start < function->size &&
            !has_hook(survey->layout, transfer->target))
            return true;
    return false;
}

Error *builtin_allocator_find(BuiltinAllocator *allocator, const Survey *survey)
{
    const Layout *layout = survey->layout;
    bool allocates = false, frees = false;
    for (size_t i = 0, first = 0; i < layout->functions.count; i++) {
        const LayoutFunction *function = &layout->functions.items[i];
        first = function->start == layout->functions.items[first].start ? first : i;
        HookKind hook = hook_for(function->symbol);
        if (hook == HOOK_KINDS || builtin_allocator_entry(allocator, function->start))
            continue;
        Displaced displaced;
        const char *refusal;
        TRY(patchable_check(survey, first, false, &displaced, &refusal));
        // One that only jumps on to another is seen there.
        bool only_jumps =
            !refusal && function->size <= displaced.end - function->start && !displaced.goes_on;
        if (refusal || (only_jumps && !jumps_to_helper(survey, function)))
            continue;
        allocates |= hook == HOOK_MALLOC && strncmp(function->symbol, "_Z", 2) != 0;
        frees |= hook == HOOK_FREE && strncmp(function->symbol, "_Z", 2) != 0;
        TRY(vector_push(&allocator->entries,
                        (AllocatorEntry){function->start, function->start + function->size, hook}));
    }
    bool is_incomplete = has_unknown_doors(allocator, survey);
    if (is_incomplete)
        allocator->jemalloc_control = find_jemallocs(layout, "mallctl");
    if (!allocates || !frees || is_incomplete)
        allocator->entries.count = 0;
    return NULL;
}

Error *builtin_allocator_finish(const BuiltinAllocator *allocator, Stubs *stubs,
                                const Extents *moved, bool *is_seen)
{
    *is_seen = allocator->entries.count || allocator->jemalloc_control;
    VECTOR_EACH (transfer, &stubs->survey->transfers) {
        const AllocatorEntry *callee = builtin_allocator_entry(allocator, transfer->target);
        if (callee && callee->body && entry_around(allocator, transfer->address) &&
            transfer->has_wide_distance && !extents_hold(moved, transfer->address))
            TRY(stubs_divert(stubs, transfer, callee->body));
    }
    return NULL;
}
