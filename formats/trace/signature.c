#include "formats/trace/signature.h"

void signature_put_field(Buffer *signature, const SignatureField *field)
{
    buffer_put_varint(signature, field->format);
    buffer_put_varint(signature, field->size);
    buffer_put(signature, field->name, strlen(field->name) + 1);
    buffer_put_sized(signature, field->constant.data, field->constant.size);
    buffer_put_sized(signature, field->enumerators.data, field->enumerators.size);
}

bool signature_next_field(Cursor *signature, SignatureField *field)
{
    uint64_t format = cursor_varint(signature);
    field->format = (ValueFormat)SMALLER(format, VALUE_FORMATS);
    field->size = cursor_varint(signature);
    field->name = cursor_string(signature);
    field->constant = cursor_sized(signature);
    field->enumerators = cursor_sized(signature);
    return !signature->failed;
}

static unsigned unused_bits(uint64_t size)
{
    return size && size < sizeof(uint64_t) ? 64 - 8 * (unsigned)size : 0;
}

static uint64_t low_bytes(uint64_t value, uint64_t size)
{
    return value & UINT64_MAX >> unused_bits(size);
}

void signature_put_enumerator(Buffer *enumerators, uint64_t size, uint64_t value, const char *name)
{
    buffer_put_varint(enumerators, low_bytes(value, size));
    buffer_put(enumerators, name, strlen(name) + 1);
}

const char *signature_find_enumerator(const SignatureField *field, uint64_t value)
{
    for (Cursor cursor = cursor_over(field->enumerators); cursor_left(&cursor);) {
        uint64_t candidate = cursor_varint(&cursor);
        const char *name = cursor_string(&cursor);
        if (candidate == low_bytes(value, field->size) && *name)
            return name;
    }
    return NULL;
}

void signature_put_constant(Buffer *constant, ValueFormat format, uint64_t size, uint64_t value)
{
    if (format == VALUE_SIGNED)
        buffer_put_signed(constant, (int64_t)(value << unused_bits(size)) >> unused_bits(size));
    else
        buffer_put_varint(constant, low_bytes(value, size));
}

static void read_string(Cursor *values, TraceValue *value)
{
    uint8_t head = cursor_u8(values);
    value->has_text = head != 0;
    if (!head) {
        value->number = cursor_varint(values);
        return;
    }
    value->bytes = cursor_bytes(values, head - 1u);
    value->is_cut = cursor_u8(values) != 0;
}

bool signature_read_value(const SignatureField *field, Cursor *values, TraceValue *value)
{
    Cursor constant = cursor_over(field->constant);
    Cursor *source = field->constant.size ? &constant : values;
    *value = (TraceValue){0};
    if (field->format < VALUE_SIGNED)
        return true;
    if (field->format == VALUE_FORMATS)
        cursor_fail(source); // nothing tells where the next value starts
    else if (field->format == VALUE_STRING)
        read_string(source, value);
    else if (field->format == VALUE_FLOAT)
        value->bytes = cursor_bytes(source, field->size);
    else if (field->format == VALUE_SIGNED)
        value->number = (uint64_t)cursor_signed(source);
    else
        value->number = cursor_varint(source);
    return !source->failed;
}
