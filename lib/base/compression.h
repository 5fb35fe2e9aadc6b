// zstd, for traces and for debug sections.
#pragma once

#include "base/buffer.h"

// Zeroed is ready, here and below.
typedef struct {
    struct ZSTD_CCtx_s *context;
    VECTOR(uint8_t) output;
    bool is_hasty; // trades a little size for speed
} ZstdEncoder;

void zstd_encoder_free(ZstdEncoder *encoder);

// One frame with a checksum, good until the next call.
MUST_CHECK Error *zstd_encode(ZstdEncoder *encoder, Bytes plain, Bytes *frame);

typedef struct {
    struct ZSTD_DCtx_s *context;
    VECTOR(uint8_t) output;
    bool is_in_frame;
} ZstdDecoder;

typedef enum {
    ZSTD_UNFINISHED,
    ZSTD_FINISHED,
    ZSTD_STARVED, // it was given no input, and can go no further without
    ZSTD_DAMAGED,
} ZstdState;

typedef struct {
    ZstdState state;
    size_t input_used;
    Bytes output; // all of the frame so far
} ZstdStep;

void zstd_decoder_free(ZstdDecoder *decoder);

// Goes on with the current frame, or starts the next. A step at most doubles the output, so the
// caller can refuse a frame that grows too large.
MUST_CHECK Error *zstd_decode(ZstdDecoder *decoder, Bytes input, ZstdStep *step);

// For a caller that has taken a step's output, so that the next gives only what is new.
static inline void zstd_decoder_drop_output(ZstdDecoder *decoder)
{
    decoder->output.count = 0;
}

// For data whose plain size is known.
bool zstd_decode_exactly(Bytes packed, void *plain, size_t size);
