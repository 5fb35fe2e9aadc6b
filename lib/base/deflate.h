// Whole zlib streams, for debug sections and for the page.
#pragma once

#include "base/buffer.h"

// Appends one stream.
MUST_CHECK Error *deflate_encode(Bytes plain, Buffer *packed);

// For data whose plain size is known.
MUST_CHECK Error *deflate_decode_exactly(Bytes packed, void *plain, size_t size, bool *is_whole);

uint32_t deflate_crc32(Bytes bytes);
