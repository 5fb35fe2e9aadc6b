// Reads untrusted bytes. A read past the end gives zero and sets `failed`, which sticks, so check
// once after a group of reads. Fixed-size numbers are little-endian, as is every supported CPU.
#pragma once

#include "base/buffer.h"

typedef struct {
    Bytes bytes;
    size_t offset;
    bool failed;
} Cursor;

static inline Cursor cursor_over(Bytes bytes)
{
    return (Cursor){.bytes = bytes};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return cursor->bytes.size - cursor->offset;
}

static inline void cursor_fail(Cursor *cursor)
{
    cursor->offset = cursor->bytes.size;
    cursor->failed = true;
}

static inline Bytes cursor_bytes(Cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return (Bytes){0};
    }
    Bytes bytes = {size ? cursor->bytes.data + cursor->offset : NULL, size};
    cursor->offset += size;
    return bytes;
}

// An unsigned number of 1 to 8 bytes.
static inline uint64_t cursor_fixed(Cursor *cursor, size_t size)
{
    uint64_t value = 0;
    Bytes bytes = cursor_bytes(cursor, size);
    if (bytes.data)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    return (uint8_t)cursor_fixed(cursor, 1);
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    return (uint32_t)cursor_fixed(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    return cursor_fixed(cursor, 8);
}

// The next three undo buffer_put_varint, buffer_put_signed and buffer_put_sized.
static inline uint64_t cursor_varint(Cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor_left(cursor); shift += 7) {
        uint8_t byte = cursor->bytes.data[cursor->offset++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline int64_t cursor_signed(Cursor *cursor)
{
    uint64_t value = cursor_varint(cursor);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline Bytes cursor_sized(Cursor *cursor)
{
    return cursor_bytes(cursor, cursor_varint(cursor));
}

// A NUL-terminated string that lies wholly inside the bytes; "" on failure.
static inline const char *cursor_string(Cursor *cursor)
{
    size_t left = cursor_left(cursor);
    const char *text = left ? (const char *)cursor->bytes.data + cursor->offset : "";
    cursor_bytes(cursor, strnlen(text, left) + 1);
    return cursor->failed ? "" : text;
}
