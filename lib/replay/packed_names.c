#include "replay/packed_names.h"

#include "base/cursor.h"

enum { FUNCTION_TEXTS = 6, MODULE_TEXTS = 4, DEEPEST_INLINING = 1024 };

#define TEXTS_OF_FUNCTION(function)                                                     \
    {                                                                                   \
        &(function)->key.signature, &(function)->key.file, &(function)->names.name,     \
            &(function)->names.signature, &(function)->names.symbol, &(function)->owner \
    }
#define TEXTS_OF_MODULE(names)                                                       \
    {                                                                                \
        &(names)->symbols, &(names)->debug_file, &(names)->advice, &(names)->warning \
    }

static void put_ids(Buffer *out, const StringId *const *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_put_varint(out, *ids[i]);
}

void packed_names_encode(const Names *names, const Addresses *offsets, Buffer *out)
{
    buffer_put_varint(out, names->strings.texts.count);
    VECTOR_EACH (text, &names->strings.texts)
        buffer_put(out, *text, strlen(*text) + 1);
    put_ids(out, (const StringId *[])TEXTS_OF_MODULE(names), MODULE_TEXTS);
    buffer_put_varint(out, names->functions.count);
    VECTOR_EACH (function, &names->functions) {
        put_ids(out, (const StringId *[])TEXTS_OF_FUNCTION(function), FUNCTION_TEXTS);
        buffer_put_varint(out, function->key.line);
        buffer_put_varint(out, function->unnamed);
    }
    buffer_put_varint(out, offsets->count);
    for (size_t i = 0; i < offsets->count; i++) {
        FrameSpan span = names->places.items[i];
        buffer_put_varint(out, offsets->items[i] - (i ? offsets->items[i - 1] : 0));
        buffer_put_varint(out, span.count);
        for (uint32_t depth = 0; depth < span.count; depth++) {
            NamedFrame frame = names->frames.items[span.first + depth];
            buffer_put_varint(out, frame.function);
            buffer_put_varint(out, frame.file);
            buffer_put_varint(out, frame.line);
        }
    }
}

typedef struct {
    Cursor in;
    Names *names;
    IdVector strings, functions; // by their numbers in the bytes
} Decoder;

static void decoder_free(Decoder *decoder)
{
    vector_free(&decoder->strings);
    vector_free(&decoder->functions);
}

static uint32_t read_id(Cursor *in, const IdVector *ids)
{
    uint64_t number = cursor_varint(in);
    if (number < ids->count)
        return ids->items[number];
    cursor_fail(in);
    return 0;
}

static void read_texts(Decoder *decoder, StringId *const *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *ids[i] = read_id(&decoder->in, &decoder->strings);
}

static Error *read_tables(Decoder *decoder)
{
    Cursor *in = &decoder->in;
    Names *names = decoder->names;
    TRY(vector_push(&decoder->strings, 0));
    for (uint64_t left = cursor_varint(in); left && !in->failed; left--) {
        TRY(vector_push(&decoder->strings, 0));
        TRY(strings_add(&names->strings, cursor_string(in), vector_last(&decoder->strings)));
    }
    read_texts(decoder, (StringId *[])TEXTS_OF_MODULE(names), MODULE_TEXTS);
    for (uint64_t left = cursor_varint(in); left && !in->failed; left--) {
        NamedFunction function = {.unnamed = false};
        read_texts(decoder, (StringId *[])TEXTS_OF_FUNCTION(&function), FUNCTION_TEXTS);
        function.key.line = (uint32_t)cursor_varint(in);
        function.unnamed = cursor_varint(in) & 1;
        uint32_t id;
        TRY(table_intern(&names->functions, &function.key, &id));
        names->functions.items[id] = function;
        TRY(vector_push(&decoder->functions, id));
    }
    return NULL;
}

static Error *read_place(Decoder *decoder, FrameSpan *span)
{
    Cursor *in = &decoder->in;
    uint64_t count = cursor_varint(in);
    if (!count || count > DEEPEST_INLINING)
        cursor_fail(in);
    *span = (FrameSpan){(uint32_t)decoder->names->frames.count, (uint32_t)count};
    for (; count && !in->failed; count--) {
        NamedFrame frame = {.function = read_id(in, &decoder->functions)};
        frame.file = read_id(in, &decoder->strings);
        frame.line = (uint32_t)cursor_varint(in);
        TRY(vector_push(&decoder->names->frames, frame));
    }
    return NULL;
}

// With `found`, every place is wanted.
static Error *decode(Bytes bytes, const Addresses *offsets, Addresses *found, Names *names)
{
    SCOPED(decoder_free) Decoder decoder = {cursor_over(bytes), names};
    names->is_packed = true;
    TRY(read_tables(&decoder));
    uint64_t offset = 0;
    for (uint64_t left = cursor_varint(&decoder.in); left && !decoder.in.failed; left--) {
        offset += cursor_varint(&decoder.in);
        FrameSpan span;
        TRY(read_place(&decoder, &span));
        if (found)
            TRY(vector_push(found, offset));
        if (names->places.count < offsets->count && offsets->items[names->places.count] == offset)
            TRY(vector_push(&names->places, span));
    }
    if (decoder.in.failed || names->places.count < offsets->count)
        return error_new("the packed names are damaged");
    return NULL;
}

Error *packed_names_decode(Bytes bytes, const Addresses *offsets, Names *names)
{
    return decode(bytes, offsets, NULL, names);
}

Error *packed_names_decode_all(Bytes bytes, Addresses *offsets, Names *names)
{
    return decode(bytes, offsets, offsets, names);
}
