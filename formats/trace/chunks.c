#include "formats/trace/chunks.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INPUT_SIZE = 64 << 10 };

Error *chunk_reader_init(ChunkReader *reader, int fd)
{
    *reader = (ChunkReader){.fd = fd};
    return vector_reserve(&reader->input, INPUT_SIZE);
}

Error *chunk_reader_init_at(ChunkReader *reader, int fd, uint64_t offset)
{
    *reader = (ChunkReader){.fd = fd, .offset = offset, .is_placed = true};
    return vector_reserve(&reader->input, INPUT_SIZE);
}

void chunk_reader_free(ChunkReader *reader)
{
    zstd_decoder_free(&reader->decoder);
    vector_free(&reader->input);
}

void chunk_reader_put_back(ChunkReader *reader, Bytes taken)
{
    if (taken.size)
        memcpy(reader->input.items, taken.data, taken.size);
    reader->input.count = taken.size;
}

Error *chunk_reader_peek(ChunkReader *reader, size_t wanted, Bytes *bytes)
{
    uint8_t *input = reader->input.items;
    while (reader->input.count - reader->input_used < wanted) {
        reader->input.count -= reader->input_used;
        memmove(input, input + reader->input_used, reader->input.count);
        reader->input_used = 0;
        size_t kept = reader->input.count;
        ssize_t size = TEMP_FAILURE_RETRY(
            reader->is_placed
                ? pread(reader->fd, input + kept, INPUT_SIZE - kept, (off_t)(reader->offset + kept))
                : read(reader->fd, input + kept, INPUT_SIZE - kept));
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

bool chunk_reader_skip(ChunkReader *reader, uint64_t size)
{
    size_t held = reader->input.count - reader->input_used;
    if (size <= held) {
        consume(reader, size);
        return true;
    }
    struct stat status;
    off_t at = lseek(reader->fd, 0, SEEK_CUR);
    if (reader->is_placed || at < 0 || fstat(reader->fd, &status) != 0 || status.st_size < at ||
        size - held > (uint64_t)(status.st_size - at) ||
        lseek(reader->fd, (off_t)(size - held), SEEK_CUR) < 0)
        return false;
    reader->input_used = reader->input.count;
    reader->offset += size;
    return true;
}

static Error *decompress(ChunkReader *reader, Chunk *chunk)
{
    ZstdStep step = {.state = ZSTD_UNFINISHED};
    while (step.state == ZSTD_UNFINISHED && step.output.size <= TRACE_LARGEST_CHUNK) {
        Bytes ahead;
        TRY(chunk_reader_peek(reader, 1, &ahead));
        TRY(zstd_decode(&reader->decoder, ahead, &step));
        consume(reader, step.input_used);
    }
    if (step.output.size > TRACE_LARGEST_CHUNK)
        step.state = ZSTD_DAMAGED;
    chunk->data = step.output;
    chunk->kind = step.state == ZSTD_FINISHED  ? CHUNK_DATA
                  : step.state == ZSTD_STARVED ? CHUNK_CUT
                                               : CHUNK_DAMAGED;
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
