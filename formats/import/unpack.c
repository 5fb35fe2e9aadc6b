#include "formats/import/unpack.h"

#include "base/compression.h"
#include "base/cursor.h"
#include "formats/pprof/gzip.h"

enum { MOST_LAYERS = 2, MOST_RATIO = 500, FREE_SIZE = 64 << 20, STEP = 256 << 10 };

typedef struct {
    const Import *import;
    size_t outer_size; // of the input as it came
    Cursor packed;
    Buffer plain;
} Layer;

static void layer_free(Layer *layer)
{
    buffer_free(&layer->plain);
}

static bool is_gzip(Bytes bytes)
{
    return bytes.size >= 2 && bytes.data[0] == 0x1f && bytes.data[1] == 0x8b;
}

static bool is_zstd(Bytes bytes)
{
    Cursor cursor = cursor_over(bytes);
    uint32_t magic = cursor_u32(&cursor);
    bool is_skippable = (magic & ~0xfu) == 0x184d2a50;
    return magic == 0xfd2fb528 || is_skippable;
}

static Bytes ahead(const Layer *layer)
{
    return (Bytes){layer->packed.bytes.data + layer->packed.offset,
                   SMALLER(cursor_left(&layer->packed), STEP)};
}

// The ratio is judged on the part read so far, so that a bomb is found out at its start.
static Error *check_size(const Layer *layer, size_t size)
{
    const Cursor *packed = &layer->packed;
    import_show_progress(layer->import, packed->offset, packed->bytes.size);
    if (size > IMPORT_LARGEST_SIZE)
        return import_too_large(layer->import);
    double used = (double)layer->outer_size * (double)packed->offset / (double)packed->bytes.size;
    if ((double)size > FREE_SIZE + MOST_RATIO * used)
        return error_new("%s expands more than %d times, which is the limit; if it is to be "
                         "trusted, unpack it first",
                         layer->import->name, MOST_RATIO);
    return NULL;
}

static Error *fault(const Layer *layer, const char *kind, bool is_cut)
{
    return import_at_offset(
        layer->import, layer->packed.offset,
        error_new("the %s data is %s; get a whole copy", kind, is_cut ? "cut short" : "damaged"));
}

static Error *unpack_gzip(Layer *layer)
{
    SCOPED(gunzip_release) Gunzip *gunzip = NULL;
    TRY(gunzip_open(&gunzip));
    GunzipStep step = {0};
    while (!step.is_finished || cursor_left(&layer->packed)) {
        TRY(gunzip_step(gunzip, ahead(layer), STEP, &layer->plain, &step));
        cursor_bytes(&layer->packed, step.input_used);
        if (step.is_damaged || step.is_starved)
            return fault(layer, "gzip", step.is_starved);
        TRY(check_size(layer, buffer_size(&layer->plain)));
    }
    return NULL;
}

static Error *unpack_zstd(Layer *layer)
{
    SCOPED(zstd_decoder_free) ZstdDecoder decoder = {0};
    ZstdStep step = {0};
    while (step.state != ZSTD_FINISHED || cursor_left(&layer->packed)) {
        TRY(zstd_decode(&decoder, ahead(layer), &step));
        cursor_bytes(&layer->packed, step.input_used);
        if (step.state == ZSTD_DAMAGED || step.state == ZSTD_STARVED)
            return fault(layer, "zstd", step.state == ZSTD_STARVED);
        buffer_put(&layer->plain, step.output.data, step.output.size);
        zstd_decoder_drop_output(&decoder);
        TRY(buffer_check(&layer->plain));
        TRY(check_size(layer, buffer_size(&layer->plain)));
    }
    return NULL;
}

Error *unpack(const Import *import, bool (*is_trace)(Bytes), Buffer *contents)
{
    size_t outer_size = buffer_size(contents);
    for (int depth = 0;; depth++) {
        Bytes packed = buffer_bytes(contents);
        if (is_trace(packed) || !(is_gzip(packed) || is_zstd(packed)))
            return NULL;
        if (depth == MOST_LAYERS)
            return error_new("%s is compressed more than %d times over, which is the limit; unpack "
                             "it first",
                             import->name, MOST_LAYERS);
        SCOPED(layer_free) Layer layer = {import, outer_size, cursor_over(packed)};
        TRY(is_gzip(packed) ? unpack_gzip(&layer) : unpack_zstd(&layer));
        Buffer plain = layer.plain;
        layer.plain = *contents;
        *contents = plain;
    }
}
