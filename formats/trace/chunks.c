#include "formats/trace/chunks.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { INPUT_SIZE = 64 << 10, OUTPUT_STEP = 16 << 10, LARGEST_WINDOW_LOG = 26 };

Error *chunk_reader_init(ChunkReader *reader, int fd)
{
    *reader = (ChunkReader){.fd = fd, .decompressor = ZSTD_createDCtx()};
    if (!reader->decompressor)
        return error_no_memory();
    ZSTD_DCtx_setParameter(reader->decompressor, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    return vector_reserve(&reader->input, INPUT_SIZE);
}

void chunk_reader_free(ChunkReader *reader)
{
    ZSTD_freeDCtx(TAKE(reader->decompressor));
    vector_free(&reader->input);
    vector_free(&reader->output);
}

Error *chunk_reader_peek(ChunkReader *reader, size_t wanted, Bytes *bytes)
{
    uint8_t *input = reader->input.items;
    while (reader->input.count - reader->input_used < wanted) {
        reader->input.count -= reader->input_used;
        memmove(input, input + reader->input_used, reader->input.count);
        reader->input_used = 0;
        ssize_t size = TEMP_FAILURE_RETRY(
            read(reader->fd, input + reader->input.count, INPUT_SIZE - reader->input.count));
        if (size < 0)
            return error_with_code(errno, "%s", strerror(errno));
        if (size == 0)
            break;
        reader->input.count += (size_t)size;
    }
    *bytes = (Bytes){input + reader->input_used, reader->input.count - reader->input_used};
    return NULL;
}

static void consume(ChunkReader *reader, size_t size)
{
    reader->input_used += size;
    reader->offset += size;
}

static Error *decompress(ChunkReader *reader, Chunk *chunk)
{
    reader->output.count = 0;
    for (chunk->kind = CHUNK_DAMAGED; reader->output.count <= TRACE_LARGEST_CHUNK;) {
        Bytes ahead;
        TRY(chunk_reader_peek(reader, 1, &ahead));
        TRY(vector_reserve(&reader->output, reader->output.count + OUTPUT_STEP));
        ZSTD_inBuffer in = {ahead.data, ahead.size, 0};
        ZSTD_outBuffer out = {reader->output.items, reader->output.capacity, reader->output.count};
        size_t result = ZSTD_decompressStream(reader->decompressor, &out, &in);
        if (ZSTD_isError(result))
            return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? error_no_memory()
                                                                             : NULL;
        bool is_stuck = !ahead.size && out.pos == reader->output.count;
        consume(reader, in.pos);
        reader->output.count = out.pos;
        if (result == 0 || is_stuck) {
            chunk->kind = result == 0 ? CHUNK_DATA : CHUNK_CUT;
            chunk->data = (Bytes){reader->output.items, reader->output.count};
            break;
        }
    }
    return NULL;
}

// A chunk is a zstd frame that has a checksum.
static bool chunk_begins(Bytes bytes)
{
    static const uint8_t magic[] = {0x28, 0xb5, 0x2f, 0xfd};
    enum { HAS_CHECKSUM = 4 };
    return memcmp(bytes.data, magic, SMALLER(bytes.size, sizeof magic)) == 0 &&
           (bytes.size <= sizeof magic || (bytes.data[sizeof magic] & HAS_CHECKSUM));
}

Error *chunk_reader_next(ChunkReader *reader, Chunk *chunk)
{
    Bytes ahead;
    TRY(chunk_reader_peek(reader, TRACE_HEADER_SIZE, &ahead));
    *chunk = (Chunk){.kind = CHUNK_END, .offset = reader->offset};
    if (!ahead.size)
        return NULL;
    if (chunk_begins(ahead))
        return decompress(reader, chunk);
    if (ahead.size >= TRACE_HEADER_SIZE && trace_header_decode(ahead.data, &chunk->version)) {
        chunk->kind = CHUNK_SEGMENT;
        consume(reader, TRACE_HEADER_SIZE);
    } else {
        chunk->kind = trace_header_begins(ahead) ? CHUNK_CUT : CHUNK_DAMAGED;
    }
    return NULL;
}
