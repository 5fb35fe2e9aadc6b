// A typed growable array. Zeroed is empty. Growing moves the items, so keep indices, not pointers.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define VECTOR(Type)            \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

typedef VECTOR(uint32_t) IdVector;
typedef VECTOR(const char *) TextList;

// `items` comes first, so the guard for a plain pointer serves.
#define AUTO_VECTOR AUTO_FREE

#define vector_free(vector) (free((vector)->items), (void)memset((vector), 0, sizeof *(vector)))

// Makes room for `needed` items in all.
#define vector_reserve(vector, needed) \
    vector_reserve_items(&(vector)->items, &(vector)->capacity, (needed), sizeof *(vector)->items)

#define vector_push(vector, ...)                                          \
    ({                                                                    \
        typeof(*(vector)->items) pushed_ = __VA_ARGS__;                   \
        Error *push_error_ = vector_reserve(vector, (vector)->count + 1); \
        if (!push_error_)                                                 \
            (vector)->items[(vector)->count++] = pushed_;                 \
        push_error_;                                                      \
    })

// Sets the count; new items are zeroed.
#define vector_resize(vector, wanted)                                                    \
    vector_resize_items(&(vector)->items, &(vector)->count, &(vector)->capacity, wanted, \
                        sizeof *(vector)->items)

// Fills an empty vector.
#define vector_copy(vector, source)                                                              \
    ({                                                                                           \
        Error *copy_error_ = vector_resize(vector, (source)->count);                             \
        if (!copy_error_ && (source)->count)                                                     \
            memcpy((vector)->items, (source)->items, (source)->count * sizeof *(source)->items); \
        copy_error_;                                                                             \
    })

// The memory that it takes.
#define vector_bytes(vector) ((vector)->capacity * sizeof *(vector)->items)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                 \
    ((vector)->count > 1                                                             \
         ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
         : (void)0)

#define vector_sort_with(vector, compare, context)                                              \
    ((vector)->count > 1                                                                        \
         ? qsort_r((vector)->items, (vector)->count, sizeof *(vector)->items, compare, context) \
         : (void)0)

// In a vector sorted by the uint64_t `member`, the number of items whose member is <= `value`.
#define vector_count_up_to(vector, member, value)                                 \
    sorted_count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, \
                       offsetof(typeof(*(vector)->items), member), value)

#define VECTOR_EACH(item, vector)                          \
    for (typeof(*(vector)->items) *item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)

MUST_CHECK Error *vector_grow_items(void *items, size_t *capacity, size_t needed, size_t item_size);
MUST_CHECK Error *vector_resize_items(void *items, size_t *count, size_t *capacity, size_t wanted,
                                      size_t item_size);
size_t sorted_count_up_to(const void *items, size_t count, size_t item_size, size_t key_offset,
                          uint64_t value);

MUST_CHECK static inline Error *vector_reserve_items(void *items, size_t *capacity, size_t needed,
                                                     size_t item_size)
{
    return needed <= *capacity ? NULL : vector_grow_items(items, capacity, needed, item_size);
}
