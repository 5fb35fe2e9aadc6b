// `report --leaks` and `report --short-lived`: blocks by the stack that allocated them.
#pragma once

#include "formats/text/style.h"
#include "profile/heap_stacks.h"

// Which of the two it is follows from the slice's metric. `limit` is as for report_write.
MUST_CHECK Error *heap_stacks_write(const TextOutput *out, TextFormat format,
                                    const HeapStacks *stacks, uint64_t limit, const Notes *notes);
