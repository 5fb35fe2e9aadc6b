#include "formats/pprof/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_FRAMING = 16, // zlib takes this as an addition to the window size
    MEMORY_LEVEL = 8,
    CHUNK_SIZE = 1 << 15,
};

struct Gzip {
    FILE *stream;
    z_stream deflater;
};

Error *gzip_open(FILE *stream, Gzip **gzip)
{
    AUTO_FREE Gzip *opened = NULL;
    TRY(ALLOCATE(&opened, 1));
    opened->stream = stream;
    if (deflateInit2(&opened->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_FRAMING,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return error_no_memory();
    *gzip = TAKE(opened);
    return NULL;
}

void gzip_free(Gzip *gzip)
{
    if (gzip)
        deflateEnd(&gzip->deflater);
    free(gzip);
}

// deflate allocates nothing and, given room, cannot fail.
static void drain(Gzip *gzip, int flush)
{
    uint8_t chunk[CHUNK_SIZE];
    z_stream *deflater = &gzip->deflater;
    do {
        deflater->next_out = chunk;
        deflater->avail_out = sizeof chunk;
        deflate(deflater, flush);
        fwrite(chunk, 1, sizeof chunk - deflater->avail_out, gzip->stream);
    } while (!deflater->avail_out);
    deflater->next_out = NULL;
}

void gzip_write(Gzip *gzip, Bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        size_t size = SMALLER(bytes.size - done, CHUNK_SIZE);
        gzip->deflater.next_in = bytes.data + done;
        gzip->deflater.avail_in = (uInt)size;
        drain(gzip, Z_NO_FLUSH);
        done += size;
    }
}

void gzip_finish(Gzip *gzip)
{
    drain(gzip, Z_FINISH);
}

static ssize_t append(void *packed, const char *bytes, size_t size)
{
    buffer_put(packed, bytes, size);
    return (ssize_t)size;
}

Error *gzip_encode(Bytes plain, Buffer *packed)
{
    FILE *stream = fopencookie(packed, "w", (cookie_io_functions_t){.write = append});
    Gzip *gzip = NULL;
    Error *error = stream ? gzip_open(stream, &gzip) : error_no_memory();
    if (gzip) {
        gzip_write(gzip, plain);
        gzip_finish(gzip);
    }
    gzip_free(gzip);
    if (stream)
        fclose(stream);
    return error ? error : buffer_check(packed);
}

Error *gunzip_open(Gunzip **gunzip)
{
    TRY(ALLOCATE(gunzip, 1));
    return inflateInit2(*gunzip, MAX_WBITS + GZIP_FRAMING) == Z_OK ? NULL : error_no_memory();
}

void gunzip_release(Gunzip **gunzip)
{
    if (*gunzip)
        inflateEnd(*gunzip);
    free(TAKE(*gunzip));
}

Error *gunzip_step(Gunzip *gunzip, Bytes input, size_t room, Buffer *plain, GunzipStep *step)
{
    TRY(vector_reserve(&plain->bytes, buffer_size(plain) + room));
    gunzip->next_in = input.data;
    gunzip->avail_in = (uInt)input.size;
    gunzip->next_out = plain->bytes.items + buffer_size(plain);
    gunzip->avail_out = (uInt)room;
    int result = inflate(gunzip, Z_NO_FLUSH);
    plain->bytes.count += room - gunzip->avail_out;
    *step = (GunzipStep){input.size - gunzip->avail_in, result == Z_STREAM_END,
                         result == Z_BUF_ERROR, result == Z_DATA_ERROR || result == Z_NEED_DICT};
    if (step->is_finished)
        inflateReset(gunzip);
    return result == Z_MEM_ERROR ? error_no_memory() : NULL;
}
