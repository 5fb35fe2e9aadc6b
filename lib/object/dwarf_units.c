#include "object/dwarf_units.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "object/debug_sections.h"
#include "object/dwarf_scopes.h"

// .debug_aranges is not used: clang leaves it out, and in a mixed program libdw then answers with
// the wrong unit.

enum { UNITS_FOR_A_THREAD = 3 };

// libdw fills caches as it reads, so each thread has handles of its own, over the same sections.
typedef struct {
    Dwarf *dwarf, *shared;
    Names names;
    const char *damage;
} Shard;

typedef struct {
    Dwarf_Off unit;
    uint32_t place;
} Hit;

typedef VECTOR(Hit) Hits;

typedef struct {
    ElfFile *file, *shared_file;
    const Addresses *addresses;
    Hits hits;
    IdVector unit_starts; // in `hits`, and then its end
    atomic_size_t next_unit;
    VECTOR(Shard) shards;
} Work;

// libdw gives a failed allocation all kinds of names, and only errno tells it from damage.
static Error *explain_failure(void)
{
    return errno == ENOMEM ? error_no_memory() : error_new("%s", dwarf_errmsg(-1));
}

static void work_free(Work *work)
{
    VECTOR_EACH (shard, &work->shards) {
        dwarf_end(shard->dwarf);
        dwarf_end(shard->shared);
        names_free(&shard->names);
    }
    vector_free(&work->shards);
    vector_free(&work->hits);
    vector_free(&work->unit_starts);
}

static Error *add_shard(Work *work)
{
    TRY(vector_resize(&work->shards, work->shards.count + 1));
    Shard *shard = vector_last(&work->shards);
    if (!(shard->dwarf = dwarf_begin_elf(work->file->elf, DWARF_C_READ, NULL)))
        return explain_failure();
    if (work->shared_file) {
        if (!(shard->shared = dwarf_begin_elf(work->shared_file->elf, DWARF_C_READ, NULL)))
            return explain_failure();
        dwarf_setalt(shard->dwarf, shard->shared);
    }
    return vector_resize(&shard->names.places, work->addresses->count);
}

// Lists the places unit by unit. Where several units claim one, the first has it.
static Error *find_hits(Dwarf *dwarf, const Addresses *addresses, const Names *names, Hits *hits)
{
    AUTO_FREE bool *claimed = NULL;
    TRY(ALLOCATE(&claimed, addresses->count));
    size_t wanted = 0;
    for (size_t i = 0; i < addresses->count; i++)
        wanted += !(claimed[i] = names->places.items[i].count != 0);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    int result = 0;
    bool is_damaged = false;
    while (hits->count < wanted &&
           (result = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0) {
        if (die.addr && dwarf_tag(&die) == 0)
            is_damaged = true;
        for (RangeWalk walk = {0}; dwarf_next_address(&die, addresses, &walk);) {
            if (!claimed[walk.index])
                TRY(vector_push(hits, (Hit){dwarf_dieoffset(&die), (uint32_t)walk.index}));
            claimed[walk.index] = true;
        }
    }
    if (result < 0)
        return explain_failure();
    return is_damaged ? error_new("a unit cannot be read") : NULL;
}

static int by_unit_and_place(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    return a->unit != b->unit ? COMPARE(a->unit, b->unit) : COMPARE(a->place, b->place);
}

static Error *run_shard(void *context, size_t index)
{
    Work *work = context;
    Shard *shard = &work->shards.items[index];
    SCOPED(dwarf_functions_free) DwarfFunctions functions = {.names = &shard->names};
    AUTO_VECTOR IdVector places = {0};
    errno = 0;
    for (size_t unit; (unit = work->next_unit++) + 1 < work->unit_starts.count;) {
        const uint32_t *bounds = &work->unit_starts.items[unit];
        places.count = 0;
        for (uint32_t i = bounds[0]; i < bounds[1]; i++)
            TRY(vector_push(&places, work->hits.items[i].place));
        Dwarf_Die die;
        if (dwarf_offdie(shard->dwarf, work->hits.items[bounds[0]].unit, &die))
            TRY(dwarf_resolve_unit(&functions, &die, work->addresses, &places));
    }
    shard->damage = functions.damage;
    return shard->damage && errno == ENOMEM ? error_no_memory() : NULL;
}

static Error *resolve_hits(Work *work, Names *names)
{
    vector_sort(&work->hits, by_unit_and_place);
    for (uint32_t i = 0; i <= work->hits.count; i++)
        if (!i || i == work->hits.count || work->hits.items[i].unit != work->hits.items[i - 1].unit)
            TRY(vector_push(&work->unit_starts, i));
    size_t shard_count = SMALLER(parallel_width(), work->unit_starts.count / UNITS_FOR_A_THREAD);
    while (work->shards.count < shard_count)
        TRY(add_shard(work));
    TRY(parallel_run(work->shards.count, run_shard, work));
    const char *damage = NULL;
    VECTOR_EACH (shard, &work->shards) {
        TRY(names_absorb(names, &shard->names));
        damage = damage ? damage : shard->damage;
    }
    return damage ? error_new("%s", damage) : NULL;
}

Error *dwarf_resolve(ElfFile *file, ElfFile *shared_file, const Addresses *addresses, Names *names)
{
    SCOPED(work_free) Work work = {file, shared_file, addresses};
    TRY(debug_sections_prepare(file, FOR_NAMES));
    if (shared_file)
        TRY(debug_sections_prepare(shared_file, FOR_NAMES));
    errno = 0;
    TRY(add_shard(&work));
    Error *damage = find_hits(work.shards.items->dwarf, addresses, names, &work.hits);
    Error *error = resolve_hits(&work, names);
    if (error)
        error_free(damage);
    return error ? error : damage;
}
