#include "runtime/shapes.h"

#include <sys/auxv.h>

#include "runtime/thunks.h"

struct UnseenMapper unseen_mapper;

NOT_INLINED static Word allocate_and_report(Word a, Word b, Word c, ShortFunction *real,
                                            size_t size)
{
    Word block = real(a, b, c);
    if (block)
        heap_report_block(BLOCK_HEAP, as_pointer(block), size, CALLER());
    return block;
}

Word watch_allocate(Word a, Word b, Word c, ShortFunction *real, size_t size)
{
    return heap_takes_sample(size) ? allocate_and_report(a, b, c, real, size) : real(a, b, c);
}

NOT_INLINED Word watch_allocate_into(Word *block, Word alignment, Word size, ShortFunction *real)
{
    bool is_sampled = heap_takes_sample(size);
    Word failure = real((Word)block, alignment, size);
    if (is_sampled && !(int)failure && *block)
        heap_report_block(BLOCK_HEAP, as_pointer(*block), size, CALLER());
    return failure;
}

NOT_INLINED Word watch_reallocate(Word block, Word b, Word c, ShortFunction *real, size_t size)
{
    bool is_sampled = !heap_passes(size) && heap_takes_sample(size);
    // Another thread may get the old address before the call returns.
    bool was_reported = heap_report_free(BLOCK_HEAP, as_pointer(block));
    Word moved = real(block, b, c);
    if (moved && is_sampled)
        heap_report_block(BLOCK_HEAP, as_pointer(moved), size, CALLER());
    if (!moved && size && was_reported)
        heap_keep(BLOCK_HEAP, as_pointer(block));
    return moved;
}

Word watch_free(Word block, Word b, Word c, ShortFunction *real)
{
    heap_report_free(BLOCK_HEAP, as_pointer(block));
    return real(block, b, c);
}

NOT_INLINED Word watch_resize(Word block, Word size, Word extra, Word flags, AnyFunction *real)
{
    Word usable = real(block, size, extra, flags, 0, 0);
    if (usable < size)
        return usable;
    size_t granted = usable - size < extra ? usable : size + extra;
    heap_report_free(BLOCK_HEAP, as_pointer(block));
    if (!heap_passes(granted) && heap_takes_sample(granted))
        heap_report_block(BLOCK_HEAP, as_pointer(block), granted, CALLER());
    return usable;
}

static size_t whole_pages(size_t size)
{
    size_t page = getauxval(AT_PAGESZ);
    return (size + page - 1) & ~(page - 1);
}

Word watch_map(const Word arguments[6], AnyFunction *real, const Caller *caller)
{
    Word start =
        real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    if (as_pointer(start) == MAP_FAILED || !heap_interval())
        return start;
    size_t size = whole_pages(arguments[1]);
    int protection = (int)arguments[2], flags = (int)arguments[3];
    if (flags & MAP_FIXED)
        heap_report_unmap(as_pointer(start), size);
    uint64_t pc = real_return_address(caller->pc);
    if (pc >= unseen_mapper.start && pc < unseen_mapper.end)
        return start;
    // Without access, it only reserves addresses.
    if ((flags & MAP_ANONYMOUS) && protection != PROT_NONE)
        heap_report_block(BLOCK_MAPPED, as_pointer(start), size, caller);
    return start;
}

Word watch_remap(const Word arguments[6], AnyFunction *real, const Caller *caller)
{
    void *old = as_pointer(arguments[0]);
    // Only the recorder knows whether the old pages counted, and so whether the new ones do.
    bool stays = arguments[3] & MREMAP_DONTUNMAP;
    (stays ? heap_report_source : heap_report_unmap)(old, whole_pages(arguments[1]));
    Word start = real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], 0);
    if (!heap_interval())
        return start;
    if (as_pointer(start) != MAP_FAILED)
        heap_report_block(BLOCK_REMAPPED, as_pointer(start), whole_pages(arguments[2]), caller);
    else if (!stays)
        heap_keep(BLOCK_MAPPED, old);
    return start;
}

Word watch_unmap(Word start, Word size, ShortFunction *real)
{
    heap_report_unmap(as_pointer(start), whole_pages(size));
    Word failure = real(start, size, 0);
    if ((int)failure && heap_interval())
        heap_keep(BLOCK_MAPPED, as_pointer(start));
    return failure;
}
