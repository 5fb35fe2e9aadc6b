// Bytes being put together. A failed append sticks, so check once, with buffer_check.
#pragma once

#include <stdarg.h>

#include "base/vector.h"

// Bytes that somebody else owns.
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef struct {
    VECTOR(uint8_t) bytes;
    bool failed;
} Buffer;

void buffer_free(Buffer *buffer);
MUST_CHECK Error *buffer_check(const Buffer *buffer);

// In the whole process. Text that is only shown is not checked piece by piece, but once by this.
bool buffer_any_has_failed(void);

void buffer_put(Buffer *buffer, const void *bytes, size_t size);
void buffer_put_text(Buffer *buffer, const char *text);
PRINTF_LIKE(2) void buffer_put_format(Buffer *buffer, const char *format, ...);
void buffer_put_format_list(Buffer *buffer, const char *format, va_list arguments);

// As "%" PRIu64, and several times faster.
void buffer_put_decimal(Buffer *buffer, uint64_t value);

// LEB128, as in DWARF and protocol buffers.
void buffer_put_varint(Buffer *buffer, uint64_t value);

// Zigzag, then LEB128.
void buffer_put_signed(Buffer *buffer, int64_t value);

// The size as a varint, then the bytes.
void buffer_put_sized(Buffer *buffer, const void *bytes, size_t size);

// The contents as a C string, good until the next change; "" after a failure.
const char *buffer_text(Buffer *buffer);

static inline void buffer_clear(Buffer *buffer)
{
    buffer->bytes.count = 0;
}

static inline size_t buffer_size(const Buffer *buffer)
{
    return buffer->bytes.count;
}

static inline Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer->bytes.items, buffer->bytes.count};
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}
