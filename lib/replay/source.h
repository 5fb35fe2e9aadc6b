// An open input, whose first bytes tell whether it is a trace.
#pragma once

#include "base/buffer.h"

enum { SOURCE_START_SIZE = 20 };

typedef struct {
    int fd;
    const char *name; // for messages
    uint8_t start[SOURCE_START_SIZE];
    size_t start_size;
    bool is_start_taken; // out of a pipe, so that the descriptor goes on after it
} Source;

// "-" is stdin. The source can be closed even if this fails.
MUST_CHECK Error *source_open(Source *source, const char *path);

// A nameless file with these contents.
MUST_CHECK Error *source_from_bytes(Source *source, const char *name, Bytes bytes);
void source_close(Source *source);

// Also true of an empty file, and of one that is cut inside a trace's header.
bool source_is_trace(const Source *source);
bool bytes_are_trace(Bytes bytes);

// What a reader must take before it reads the descriptor.
static inline Bytes source_taken(const Source *source)
{
    return (Bytes){source->start, source->is_start_taken ? source->start_size : 0};
}
