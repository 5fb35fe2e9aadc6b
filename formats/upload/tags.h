// The tags of uploads. They hold only characters that mean nothing in a header, a list or a label.
#pragma once

#include "base/strings.h"
#include "profile/notes.h"

typedef struct {
    const char *key, *value;
} Tag;

// Zeroed is empty.
typedef struct {
    VECTOR(Tag) list; // a key may come more than once, with different values
    Strings texts;
} Tags;

void tags_free(Tags *tags);

// The last value of the key, or NULL.
const char *tags_find(const Tags *tags, const char *key);

bool tag_is_valid(const char *key, const char *value);

// Adds those of "key:value,key:value", or with no comma of "key:value key:value". One that
// Datadog would not take is skipped, with a warning.
MUST_CHECK Error *tags_add_list(Tags *tags, const char *list, Notes *warnings);

// Replaces the key's values. Characters that a tag cannot hold become '_'.
MUST_CHECK Error *tags_set(Tags *tags, const char *key, const char *value);

// The same, with a warning if the value is changed.
MUST_CHECK Error *tags_set_or_warn(Tags *tags, const char *key, const char *value, Notes *warnings);
