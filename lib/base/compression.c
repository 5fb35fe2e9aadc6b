#include "base/compression.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { LEVEL = 3, HASTY_LEVEL = 1, OUTPUT_STEP = 16 << 10, LARGEST_WINDOW_LOG = 26 };

void zstd_encoder_free(ZstdEncoder *encoder)
{
    ZSTD_freeCCtx(TAKE(encoder->context));
    vector_free(&encoder->output);
}

Error *zstd_encode(ZstdEncoder *encoder, Bytes plain, Bytes *frame)
{
    if (!encoder->context && !(encoder->context = ZSTD_createCCtx()))
        return error_no_memory();
    ZSTD_CCtx_setParameter(encoder->context, ZSTD_c_compressionLevel,
                           encoder->is_hasty ? HASTY_LEVEL : LEVEL);
    ZSTD_CCtx_setParameter(encoder->context, ZSTD_c_checksumFlag, 1);
    TRY(vector_reserve(&encoder->output, ZSTD_compressBound(plain.size)));
    size_t size = ZSTD_compress2(encoder->context, encoder->output.items, encoder->output.capacity,
                                 plain.data, plain.size);
    *frame = (Bytes){encoder->output.items, size};
    // With room for the worst case, nothing else can go wrong.
    return ZSTD_isError(size) ? error_no_memory() : NULL;
}

void zstd_decoder_free(ZstdDecoder *decoder)
{
    ZSTD_freeDCtx(TAKE(decoder->context));
    vector_free(&decoder->output);
}

Error *zstd_decode(ZstdDecoder *decoder, Bytes input, ZstdStep *step)
{
    if (!decoder->context && !(decoder->context = ZSTD_createDCtx()))
        return error_no_memory();
    if (!decoder->is_in_frame) {
        ZSTD_DCtx_setParameter(decoder->context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
        decoder->output.count = 0;
    }
    TRY(vector_reserve(&decoder->output, decoder->output.count + OUTPUT_STEP));
    ZSTD_inBuffer in = {input.data, input.size, 0};
    ZSTD_outBuffer out = {decoder->output.items, decoder->output.capacity, decoder->output.count};
    size_t result = ZSTD_decompressStream(decoder->context, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return error_no_memory();
    bool has_moved = in.pos || out.pos > decoder->output.count;
    decoder->output.count = out.pos;
    decoder->is_in_frame = result != 0;
    *step = (ZstdStep){.input_used = in.pos, .output = {decoder->output.items, out.pos}};
    step->state = ZSTD_isError(result)      ? ZSTD_DAMAGED
                  : !result                 ? ZSTD_FINISHED
                  : has_moved || input.size ? ZSTD_UNFINISHED
                                            : ZSTD_STARVED;
    return NULL;
}

bool zstd_decode_exactly(Bytes packed, void *plain, size_t size)
{
    return ZSTD_decompress(plain, size, packed.data, packed.size) == size;
}
