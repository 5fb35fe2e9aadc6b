// Allocation that reports failure as an Error, and scope guards for the common resources.
#pragma once

#include "base/error.h"

// Points *pointer at `count` zeroed items of its type. Release them with free().
#define ALLOCATE(pointer, count) memory_allocate((pointer), (count), sizeof **(pointer))
MUST_CHECK Error *memory_allocate(void *pointer, size_t count, size_t item_size);

// An array of `count` indices, each NO_ID.
MUST_CHECK Error *memory_allocate_ids(size_t count, uint32_t **ids);

// Sets *text to a new string. Release it with free().
MUST_CHECK PRINTF_LIKE(2) Error *memory_format(char **text, const char *format, ...);

#define AUTO_FREE SCOPED(memory_release)
void memory_release(void *pointer);

// Moves ownership out of a guarded pointer.
#define TAKE(pointer)                       \
    ({                                      \
        typeof(pointer) taken_ = (pointer); \
        (pointer) = NULL;                   \
        taken_;                             \
    })
