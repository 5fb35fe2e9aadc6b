// Small macros that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

// -1, 0 or 1, for qsort callbacks.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define MUST_CHECK __attribute__((warn_unused_result))
#define INLINED __attribute__((always_inline)) static inline
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

// Calls release(&variable) when the variable leaves its scope.
#define SCOPED(release) __attribute__((cleanup(release)))

// Things refer to each other by 32-bit index; this one refers to nothing.
#define NO_ID UINT32_MAX
