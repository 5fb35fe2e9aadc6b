// What the runtime does around each form of allocator function.
//
// Every argument travels as a word, so that one wrapper serves all functions that have the same
// arguments in the same places. The usual path ends in a jump to the real function.
#pragma once

#include "runtime/heap.h"

typedef uintptr_t Word;
typedef Word AnyFunction(Word, Word, Word, Word, Word, Word);
typedef Word ShortFunction(Word, Word, Word);

// The rest of each wrapper. These are reached by a jump, so their caller is the program.
Word watch_allocate(Word a, Word b, Word c, ShortFunction *real, size_t size);
Word watch_allocate_into(Word *block, Word alignment, Word size, ShortFunction *real);
Word watch_reallocate(Word block, Word b, Word c, ShortFunction *real, size_t size);
Word watch_free(Word block, Word b, Word c, ShortFunction *real);

// A program with an allocator inside: nothing tells that one's mappings from the program's own.
extern struct UnseenMapper {
    uint64_t start, end;
} unseen_mapper;

// These have no usual path.
Word watch_resize(Word block, Word size, Word extra, Word flags, AnyFunction *real);
Word watch_map(const Word arguments[6], AnyFunction *real, const Caller *caller);
Word watch_remap(const Word arguments[6], AnyFunction *real, const Caller *caller);
Word watch_unmap(Word start, Word size, ShortFunction *real);

INLINED size_t product_or_most(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

INLINED Word shape_allocate(Word a, Word b, Word c, ShortFunction *real, size_t size)
{
    return heap_passes(size) ? real(a, b, c) : watch_allocate(a, b, c, real, size);
}

INLINED Word shape_reallocate(Word block, Word b, Word c, ShortFunction *real, size_t size)
{
    return heap_free_passes(as_pointer(block)) && heap_passes(size)
               ? real(block, b, c)
               : watch_reallocate(block, b, c, real, size);
}

// Each is a wrapper's parameters and body, given an expression for the real function.
#define SHORT(real) ((ShortFunction *)(void (*)(void))(real))
#define LONG(real) ((AnyFunction *)(void (*)(void))(real))
#define SHAPE_GIVING(result)                         \
    (Word a, Word b, Word c, Word d, Word e, Word f) \
    {                                                \
        return result;                               \
    }
#define SHAPE_OF_SIX(watch, real)                                       \
    (Word a, Word b, Word c, Word d, Word e, Word f)                    \
    {                                                                   \
        return watch((Word[]){a, b, c, d, e, f}, LONG(real), CALLER()); \
    }

#define SHAPE_MALLOC(real) SHAPE_GIVING(shape_allocate(a, b, c, SHORT(real), a))
#define SHAPE_MEMALIGN(real) SHAPE_GIVING(shape_allocate(a, b, c, SHORT(real), b))
#define SHAPE_CALLOC(real) SHAPE_GIVING(shape_allocate(a, b, c, SHORT(real), product_or_most(a, b)))
#define SHAPE_POSIX_MEMALIGN(real)                     \
    SHAPE_GIVING(heap_passes(c) ? SHORT(real)(a, b, c) \
                                : watch_allocate_into(as_pointer(a), b, c, SHORT(real)))
#define SHAPE_REALLOC(real) SHAPE_GIVING(shape_reallocate(a, b, c, SHORT(real), b))
#define SHAPE_REALLOCARRAY(real) \
    SHAPE_GIVING(shape_reallocate(a, b, c, SHORT(real), product_or_most(b, c)))
#define SHAPE_FREE(real)                                                \
    SHAPE_GIVING(heap_free_passes(as_pointer(a)) ? SHORT(real)(a, b, c) \
                                                 : watch_free(a, b, c, SHORT(real)))
#define SHAPE_XALLOCX(real) SHAPE_GIVING(watch_resize(a, b, c, d, LONG(real)))
#define SHAPE_MMAP(real) SHAPE_OF_SIX(watch_map, real)
#define SHAPE_MREMAP(real) SHAPE_OF_SIX(watch_remap, real)
#define SHAPE_MUNMAP(real) SHAPE_GIVING(watch_unmap(a, b, SHORT(real)))
