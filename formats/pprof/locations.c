#include "formats/pprof/locations.h"

typedef struct NodePlace {
    uint32_t chain;
    uint32_t outermost; // the node at which the chain ends
} NodePlace;

void locations_free(Locations *locations)
{
    table_free(&locations->chains);
    vector_free(&locations->used);
    free(TAKE(locations->places));
}

// With the physical function hidden, the frames of another call may come right before an inlined
// one. That call is at another address or, in recursion, began with this very frame.
static bool extends_chain(const Slice *slice, uint32_t node, uint32_t outermost)
{
    if (outermost == STACK_ROOT)
        return false;
    const Frame *inner = slice_frame(slice, node), *outer = slice_frame(slice, outermost);
    return inner->inlined && inner != outer && inner->offset == outer->offset &&
           profile_module_of(slice->profile, inner->function) ==
               profile_module_of(slice->profile, outer->function);
}

static Error *place_nodes(Locations *locations, const Slice *slice, bool joins)
{
    *locations = (Locations){.slice = slice};
    TRY(ALLOCATE(&locations->places, slice->nodes.count));
    for (uint32_t i = 1; i < slice->nodes.count; i++) {
        const SliceNode *node = &slice->nodes.items[i];
        NodePlace parent = locations->places[node->parent];
        bool extends = joins && extends_chain(slice, i, parent.outermost);
        ChainKey key = {node->frame, extends ? parent.chain : NO_ID};
        locations->places[i].outermost = extends ? parent.outermost : i;
        TRY(table_intern(&locations->chains, &key, &locations->places[i].chain));
    }
    return NULL;
}

Error *locations_init(Locations *locations, const Slice *slice)
{
    return place_nodes(locations, slice, true);
}

Error *locations_init_apart(Locations *locations, const Slice *slice)
{
    return place_nodes(locations, slice, false);
}

Error *locations_pop(Locations *locations, uint32_t *node, uint32_t *id)
{
    NodePlace place = locations->places[*node];
    Chain *chain = &locations->chains.items[place.chain];
    if (!chain->location) {
        TRY(vector_push(&locations->used, place.chain));
        chain->location = (uint32_t)locations->used.count;
    }
    *id = chain->location;
    *node = locations->slice->nodes.items[place.outermost].parent;
    return NULL;
}
