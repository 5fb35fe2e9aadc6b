#include "space/detours.h"

#include "abi/calls.h"

static Error *make(Detours **detours)
{
    if (*detours)
        return NULL;
    TRY(ALLOCATE(detours, 1));
    (*detours)->users = 1;
    return NULL;
}

Error *detours_add_area(Detours **detours, DetourArea area)
{
    TRY(make(detours));
    // That of an unloaded library may have lain here.
    VECTOR_EACH (old, &(*detours)->areas) {
        if (old->start < area.start + area.size && area.start < old->start + old->size) {
            *old = area;
            return NULL;
        }
    }
    return vector_push(&(*detours)->areas, area);
}

Error *detours_add_thunk(Detours **detours, uint64_t thunks, uint64_t index, uint64_t origin)
{
    if (index >= MOST_THUNKS)
        return NULL;
    TRY(make(detours));
    (*detours)->thunks = thunks;
    if (index >= (*detours)->origins.count)
        TRY(vector_resize(&(*detours)->origins, index + 1));
    (*detours)->origins.items[index] = origin;
    return NULL;
}

Error *detours_inherit(Detours *parent, Detours **child)
{
    if (!parent)
        return NULL;
    TRY(make(child));
    (*child)->inherited = parent;
    parent->users++;
    return NULL;
}

void detours_release(Detours *detours)
{
    while (detours && !--detours->users) {
        Detours *inherited = detours->inherited;
        vector_free(&detours->areas);
        vector_free(&detours->origins);
        free(detours);
        detours = inherited;
    }
}

static DetourKind find_in_area(const DetourArea *area, uint64_t *address)
{
    size_t before = sorted_count_up_to(area->places, area->place_count, sizeof *area->places,
                                       offsetof(DetourPlace, offset), *address - area->start);
    if (!before)
        return DETOUR_NONE;
    if (!area->places[before - 1].address)
        return DETOUR_PASSES;
    *address = area->base + area->places[before - 1].address;
    return DETOUR_TO;
}

DetourKind detours_find(const Detours *detours, uint64_t *address)
{
    for (; detours; detours = detours->inherited) {
        uint64_t index = (*address - detours->thunks) / THUNK_SIZE;
        if (index < detours->origins.count && detours->origins.items[index]) {
            *address = detours->origins.items[index];
            return DETOUR_RETURNS_TO;
        }
        VECTOR_EACH (area, &detours->areas)
            if (*address - area->start < area->size)
                return find_in_area(area, address);
    }
    return DETOUR_NONE;
}
