// Interned strings: equal strings have equal ids, and their text never moves. Zeroed is empty.
#pragma once

#include "base/arena.h"
#include "base/hash_index.h"
#include "base/vector.h"

// 0 is always the empty string.
typedef uint32_t StringId;

typedef struct {
    VECTOR(const char *) texts; // by id - 1
    HashIndex index;
    Arena arena;
} Strings;

void strings_free(Strings *strings);

// NULL counts as the empty string.
MUST_CHECK Error *strings_add(Strings *strings, const char *text, StringId *id);

// Takes at most `size` bytes, and stops at a NUL.
MUST_CHECK Error *strings_add_sized(Strings *strings, const char *text, size_t size, StringId *id);

MUST_CHECK PRINTF_LIKE(3) Error *strings_add_format(Strings *strings, StringId *id,
                                                    const char *format, ...);

// Gives the interned text in place of its id.
MUST_CHECK Error *strings_keep(Strings *strings, const char *text, const char **kept);

// 0 if it is not there.
StringId strings_find(const Strings *strings, const char *text);

static inline const char *strings_get(const Strings *strings, StringId id)
{
    return id ? strings->texts.items[id - 1] : "";
}

// One more than the highest id.
static inline size_t strings_count(const Strings *strings)
{
    return strings->texts.count + 1;
}
