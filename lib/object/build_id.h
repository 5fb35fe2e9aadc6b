// The GNU build ID, which tells one build of a file from every other.
#pragma once

#include "base/buffer.h"

enum { LONGEST_BUILD_ID = 63 };

// Unused bytes are zero, so it can be part of a key. Size 0 means that there is none.
typedef struct {
    uint8_t size;
    uint8_t bytes[LONGEST_BUILD_ID];
} BuildId;

typedef struct {
    char text[2 * LONGEST_BUILD_ID + 1];
} BuildIdText;

BuildId build_id_from(Bytes bytes);

// None unless all of the text is hex.
BuildId build_id_parse(const char *text);

// Lowercase hex.
BuildIdText build_id_text(const BuildId *id);

static inline Bytes build_id_bytes(const BuildId *id)
{
    return (Bytes){id->bytes, id->size};
}

static inline bool build_id_equal(const BuildId *a, const BuildId *b)
{
    return bytes_equal(build_id_bytes(a), build_id_bytes(b));
}
