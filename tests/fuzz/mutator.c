#include "tests/fuzz/mutator.h"

#include <ctype.h>
#include <inttypes.h>

#include "formats/pprof/proto.h"
#include "formats/trace/item.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

typedef struct {
    Framing framing;
    unsigned seed;
} Mutator;

static size_t pick(Mutator *mutator, size_t count)
{
    return count ? (size_t)rand_r(&mutator->seed) % count : 0;
}

// Sums overflow, and indices run out, near powers of two.
static uint64_t pick_number(Mutator *mutator)
{
    static const uint8_t bits[] = {0, 1, 2, 3, 8, 16, 31, 32, 40, 48, 56, 62, 63, 63, 64, 64};
    uint8_t shift = bits[pick(mutator, COUNT_OF(bits))];
    return (shift < 64 ? UINT64_C(1) << shift : 0) + pick(mutator, 4) - 2;
}

static void put_bytes(Buffer *out, Bytes bytes)
{
    buffer_put(out, bytes.data, bytes.size);
}

static void change_blindly(Bytes bytes, Buffer *out)
{
    enum { GROWTH = 32 };
    AUTO_FREE uint8_t *copy = NULL;
    REQUIRE(!ALLOCATE(&copy, bytes.size + GROWTH));
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    buffer_put(out, copy, LLVMFuzzerMutate(copy, bytes.size, bytes.size + GROWTH));
}

static void change_varint(Mutator *mutator, Bytes bytes, Buffer *out)
{
    size_t at = pick(mutator, bytes.size);
    while (at && bytes.data[at - 1] & 0x80)
        at--;
    Cursor cursor = cursor_over(bytes);
    put_bytes(out, cursor_bytes(&cursor, at));
    cursor_varint(&cursor);
    buffer_put_varint(out, pick_number(mutator));
    put_bytes(out, cursor_rest(&cursor));
}

static void change_digits(Mutator *mutator, Bytes text, Buffer *out)
{
    size_t start = pick(mutator, text.size);
    while (start < text.size && !isdigit(text.data[start]))
        start++;
    while (start && isdigit(text.data[start - 1]))
        start--;
    size_t end = start;
    while (end < text.size && isdigit(text.data[end]))
        end++;
    buffer_put(out, text.data, start);
    buffer_put_format(out, pick(mutator, 4) ? "%" PRIu64 : "%" PRIx64, pick_number(mutator));
    buffer_put(out, text.data + end, text.size - end);
}

static void change_leaf(Mutator *mutator, Bytes bytes, Buffer *out)
{
    if (mutator->framing != FRAMED_AS_STEPS && pick(mutator, 2))
        change_varint(mutator, bytes, out);
    else
        change_blindly(bytes, out);
}

// Of a record that ends in `count` columns, after `numbers` numbers.
static void change_column(Mutator *mutator, Bytes payload, size_t numbers, size_t count,
                          Buffer *out)
{
    Cursor cursor = cursor_over(payload);
    while (numbers--)
        cursor_varint(&cursor);
    for (size_t passed = pick(mutator, count); passed; passed--)
        cursor_sized(&cursor);
    buffer_put(out, payload.data, cursor.offset);
    SCOPED(buffer_free) Buffer column = {0};
    change_leaf(mutator, cursor_sized(&cursor), &column);
    buffer_put_sized(out, column.bytes.items, buffer_size(&column));
    put_bytes(out, cursor_rest(&cursor));
}

typedef struct {
    uint64_t tag;
    bool is_sized;
    Bytes whole, content;
} Part;

static Part take_part(const Mutator *mutator, Cursor *cursor)
{
    size_t start = cursor->offset;
    Part part = {cursor_varint(cursor)};
    part.is_sized =
        mutator->framing != FRAMED_AS_PROTOBUF || part.tag % (1 << WIRE_TYPE_BITS) == WIRE_SIZED;
    if (part.is_sized)
        part.content = cursor_sized(cursor);
    else
        cursor_varint(cursor);
    part.whole = (Bytes){cursor->bytes.data + start, cursor->offset - start};
    return part;
}

static void change_parts(Mutator *mutator, Bytes bytes, Buffer *out);

static void change_part(Mutator *mutator, Part part, Buffer *out)
{
    enum { CALLS_NUMBERS = 3, CALLS_COLUMNS = 3 };
    buffer_put_varint(out, part.tag);
    if (!part.is_sized) {
        buffer_put_varint(out, pick_number(mutator));
        return;
    }
    bool goes_in = pick(mutator, 4);
    TraceKind kind = mutator->framing == FRAMED_AS_TRACE && goes_in ? (TraceKind)part.tag : 0;
    SCOPED(buffer_free) Buffer content = {0};
    if (mutator->framing == FRAMED_AS_PROTOBUF && goes_in)
        change_parts(mutator, part.content, &content);
    else if (kind == TRACE_CALLS)
        change_column(mutator, part.content, CALLS_NUMBERS, CALLS_COLUMNS, &content);
    else if (trace_column_count(kind))
        change_column(mutator, part.content, 1 + trace_batch_has_times(kind),
                      trace_column_count(kind), &content);
    else
        change_leaf(mutator, part.content, &content);
    buffer_put_sized(out, content.bytes.items, buffer_size(&content));
}

// Changes one, drops it, or puts a copy of another before it.
static void change_parts(Mutator *mutator, Bytes bytes, Buffer *out)
{
    AUTO_VECTOR VECTOR(Part) parts = {0};
    for (Cursor cursor = cursor_over(bytes); cursor_left(&cursor);)
        REQUIRE(!vector_push(&parts, take_part(mutator, &cursor)));
    size_t chosen = pick(mutator, parts.count), way = pick(mutator, 8);
    for (size_t i = 0; i < parts.count; i++) {
        if (i == chosen && way == 0)
            put_bytes(out, parts.items[pick(mutator, parts.count)].whole);
        if (i != chosen || way == 0)
            put_bytes(out, parts.items[i].whole);
        else if (way != 1)
            change_part(mutator, parts.items[i], out);
    }
}

size_t mutate(Framing framing, uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Mutator mutator = {framing, seed};
    if (framing == UNFRAMED || size < 2 || !pick(&mutator, framing == FRAMED_AS_TEXT ? 2 : 4))
        return LLVMFuzzerMutate(data, size, room);
    SCOPED(buffer_free) Buffer out = {0};
    if (framing != FRAMED_AS_TEXT && !pick(&mutator, 4))
        *data = (uint8_t)pick(&mutator, 256);
    buffer_put(&out, data, 1);
    Bytes rest = {data + 1, size - 1};
    if (framing != FRAMED_AS_TEXT)
        change_parts(&mutator, rest, &out);
    else if (pick(&mutator, 2))
        change_digits(&mutator, rest, &out);
    else
        change_blindly(rest, &out);
    size = SMALLER(buffer_size(&out), room);
    memcpy(data, out.bytes.items, size);
    return size;
}
