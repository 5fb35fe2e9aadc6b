// The outer layer of a trace: segment headers, and zstd frames that are given out only when whole.
#pragma once

#include "base/compression.h"
#include "formats/trace/format.h"

typedef enum {
    CHUNK_DATA,
    CHUNK_SEGMENT, // a segment's header
    CHUNK_END,     // the file ends between chunks
    CHUNK_CUT,     // the file ends inside one
    CHUNK_DAMAGED,
} ChunkKind;

typedef struct {
    ChunkKind kind;
    uint64_t offset;  // where it starts in the file
    uint32_t version; // CHUNK_SEGMENT
    Bytes data;       // CHUNK_DATA; good until the next chunk
} Chunk;

typedef struct {
    int fd;
    ZstdDecoder decoder;
    VECTOR(uint8_t) input;
    size_t input_used;
    uint64_t offset; // in the file, of the first input byte not yet used
    bool is_placed;  // it reads by offset, so that others may share the descriptor
} ChunkReader;

// The descriptor stays the caller's, and need not be seekable.
MUST_CHECK Error *chunk_reader_init(ChunkReader *reader, int fd);

// The same from the start of a chunk in a seekable file.
MUST_CHECK Error *chunk_reader_init_at(ChunkReader *reader, int fd, uint64_t offset);
void chunk_reader_free(ChunkReader *reader);

// Before any reading: the first few bytes of the file, which the descriptor is past.
void chunk_reader_put_back(ChunkReader *reader, Bytes taken);

// The bytes ahead, without using them: at least `wanted`, unless the file ends first.
MUST_CHECK Error *chunk_reader_peek(ChunkReader *reader, size_t wanted, Bytes *bytes);

// Passes over that many bytes, if the file is seekable and has them.
bool chunk_reader_skip(ChunkReader *reader, uint64_t size);

MUST_CHECK Error *chunk_reader_next(ChunkReader *reader, Chunk *chunk);
