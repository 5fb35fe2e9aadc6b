// The field numbers of profile.proto, and the part of the wire format that it uses.
#pragma once

#include "base/buffer.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DROP_FRAMES = 7,
    PROFILE_KEEP_FRAMES = 8,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    PROFILE_DOC_URL = 15,
};

enum { VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };

enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_FILE_OFFSET,
    MAPPING_FILE,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINES,
};

enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_START_LINE };

enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_SIZED = 2, WIRE_32_BITS = 5, WIRE_TYPE_BITS = 3 };

// Zero is every number's default, and is left out.
static inline void proto_put_number(Buffer *out, unsigned field, uint64_t value)
{
    if (!value)
        return;
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
    buffer_put_varint(out, value);
}

static inline void proto_put_bytes(Buffer *out, unsigned field, const void *bytes, size_t size)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_SIZED);
    buffer_put_sized(out, bytes, size);
}

// Moves a message or a packed list into `out`, and leaves `content` empty for the next one.
static inline void proto_put_nested(Buffer *out, unsigned field, Buffer *content)
{
    proto_put_bytes(out, field, content->bytes.items, buffer_size(content));
    out->failed |= content->failed;
    buffer_clear(content);
}
