#include "base/buffer.h"

#include <stdatomic.h>
#include <stdio.h>

enum { LONGEST_VARINT = 10 };

void buffer_free(Buffer *buffer)
{
    vector_free(&buffer->bytes);
    buffer->failed = false;
}

Error *buffer_check(const Buffer *buffer)
{
    return buffer->failed ? error_no_memory() : NULL;
}

static atomic_bool has_any_failed;

bool buffer_any_has_failed(void)
{
    return has_any_failed;
}

static void fail(Buffer *buffer)
{
    buffer->failed = true;
    has_any_failed = true;
}

// Where `size` more bytes may go, or NULL. One more is kept spare, so that buffer_text cannot fail
// after buffer_check has passed.
static uint8_t *make_room(Buffer *buffer, size_t size)
{
    // The only possible error is the static one for a lack of memory.
    if (buffer->failed || vector_reserve(&buffer->bytes, buffer->bytes.count + size + 1)) {
        fail(buffer);
        return NULL;
    }
    return buffer->bytes.items + buffer->bytes.count;
}

void buffer_put(Buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *room = size ? make_room(buffer, size) : NULL;
    if (!room)
        return;
    memcpy(room, bytes, size);
    buffer->bytes.count += size;
}

void buffer_put_text(Buffer *buffer, const char *text)
{
    buffer_put(buffer, text, strlen(text));
}

void buffer_put_format_list(Buffer *buffer, const char *format, va_list arguments)
{
    char usual[256], *text;
    va_list first_try;
    va_copy(first_try, arguments);
    int length = vsnprintf(usual, sizeof usual, format, first_try);
    va_end(first_try);
    if (length >= 0 && (size_t)length < sizeof usual) {
        buffer_put(buffer, usual, (size_t)length);
        return;
    }
    length = vasprintf(&text, format, arguments);
    if (length < 0) {
        fail(buffer);
        return;
    }
    buffer_put(buffer, text, (size_t)length);
    free(text);
}

void buffer_put_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_put_format_list(buffer, format, arguments);
    va_end(arguments);
}

void buffer_put_decimal(Buffer *buffer, uint64_t value)
{
    char digits[20], *end = digits + sizeof digits, *at = end;
    do
        *--at = (char)('0' + value % 10);
    while (value /= 10);
    buffer_put(buffer, at, (size_t)(end - at));
}

void buffer_put_varint(Buffer *buffer, uint64_t value)
{
    uint8_t *room = make_room(buffer, LONGEST_VARINT);
    if (!room)
        return;
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        room[size++] = (uint8_t)(value | 0x80);
    room[size++] = (uint8_t)value;
    buffer->bytes.count += size;
}

void buffer_put_signed(Buffer *buffer, int64_t value)
{
    buffer_put_varint(buffer, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void buffer_put_sized(Buffer *buffer, const void *bytes, size_t size)
{
    buffer_put_varint(buffer, size);
    buffer_put(buffer, bytes, size);
}

const char *buffer_text(Buffer *buffer)
{
    uint8_t *end = make_room(buffer, 0);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->bytes.items;
}
