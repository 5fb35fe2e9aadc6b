#include "formats/web/columns.h"

#include <inttypes.h>

#include "base/json.h"

void columns_free(Columns *columns)
{
    buffer_free(&columns->bytes);
    vector_free(&columns->places);
}

static int64_t common_factor(const Numbers *numbers)
{
    int64_t factor = 0;
    VECTOR_EACH (number, numbers) {
        if (factor == 1 || *number == INT64_MIN)
            return 1;
        for (int64_t other = llabs(*number); other;) {
            int64_t rest = factor % other;
            factor = other;
            other = rest;
        }
    }
    return factor;
}

// The bytes at *place are the last. They give way to an earlier copy, if there is one.
static Error *share(Columns *columns, ColumnPlace *place)
{
    TRY(buffer_check(&columns->bytes));
    const uint8_t *bytes = columns->bytes.bytes.items;
    VECTOR_EACH (earlier, &columns->places)
        if (earlier->size == place->size &&
            memcmp(bytes + earlier->offset, bytes + place->offset, place->size) == 0) {
            columns->bytes.bytes.count = place->offset;
            *place = *earlier;
            return NULL;
        }
    return vector_push(&columns->places, *place);
}

Error *columns_put(Columns *columns, Buffer *json, const char *key, const Numbers *numbers)
{
    int64_t factor = common_factor(numbers);
    bool is_signed = false;
    VECTOR_EACH (number, numbers)
        is_signed |= *number < 0;
    ColumnPlace place = {buffer_size(&columns->bytes)};
    if (factor) {
        VECTOR_EACH (number, numbers)
            if (is_signed)
                buffer_put_signed(&columns->bytes, *number / factor);
            else
                buffer_put_varint(&columns->bytes, (uint64_t)(*number / factor));
        place.size = buffer_size(&columns->bytes) - place.offset;
        TRY(share(columns, &place));
    }
    json_put_key(json, key);
    buffer_put_format(json, "[%zu,%" PRId64 ",%d]", place.offset, factor, is_signed);
    return NULL;
}
