#include "base/deflate.h"

#include <libdeflate.h>

enum { LEVEL = 6 };

Error *deflate_encode(Bytes plain, Buffer *packed)
{
    size_t room = libdeflate_zlib_compress_bound(NULL, plain.size);
    TRY(vector_reserve(&packed->bytes, buffer_size(packed) + room));
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(LEVEL);
    if (!deflater)
        return error_no_memory();
    packed->bytes.count += libdeflate_zlib_compress(
        deflater, plain.data, plain.size, packed->bytes.items + buffer_size(packed), room);
    libdeflate_free_compressor(deflater);
    return NULL;
}

Error *deflate_decode_exactly(Bytes packed, void *plain, size_t size, bool *is_whole)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return error_no_memory();
    *is_whole = libdeflate_zlib_decompress(inflater, packed.data, packed.size, plain, size, NULL) ==
                LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return NULL;
}

uint32_t deflate_crc32(Bytes bytes)
{
    return libdeflate_crc32(0, bytes.data, bytes.size);
}
