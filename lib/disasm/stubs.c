#include "disasm/stubs.h"

#include "disasm/stubs_writing.h"

void stubs_free(Stubs *stubs)
{
    buffer_free(&stubs->code);
    vector_free(&stubs->distances);
    vector_free(&stubs->writes);
    vector_free(&stubs->places);
    vector_free(&stubs->import_stubs);
}

Error *stubs_finish(Stubs *stubs, const Extents *moved, PlanHead head, Buffer *plan)
{
    TRY(stubs_end_code(stubs, moved));
    TRY(buffer_check(&stubs->code));
    if (stubs->distances.count % 2)
        TRY(vector_push(&stubs->distances, NO_ID));
    head.stub_size = here(stubs);
    head.distance_count = (uint32_t)stubs->distances.count;
    head.write_count = (uint32_t)stubs->writes.count;
    buffer_put(plan, &head, sizeof head);
    buffer_put(plan, stubs->code.bytes.items, head.stub_size);
    buffer_put(plan, stubs->distances.items, head.distance_count * sizeof(uint32_t));
    buffer_put(plan, stubs->writes.items, head.write_count * sizeof(PlanWrite));
    return buffer_check(plan);
}
