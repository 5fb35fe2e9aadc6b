// gzip, piece by piece.
//
// This takes zlib, since libdeflate (base/deflate.h) works only on whole buffers: it could neither
// write a profile as it is made, nor stop a bomb at its start. libdeflate stays for debug sections,
// which it inflates faster. libelf loads zlib anyway.
#pragma once

#include <stdio.h>

#include "base/buffer.h"

typedef struct Gzip Gzip;

// A failed write is left in the stream's error indicator.
MUST_CHECK Error *gzip_open(FILE *stream, Gzip **gzip);
void gzip_free(Gzip *gzip);

void gzip_write(Gzip *gzip, Bytes bytes);

// Writes what is held back, and the trailer.
void gzip_finish(Gzip *gzip);

// Appends a whole file.
MUST_CHECK Error *gzip_encode(Bytes plain, Buffer *packed);

typedef struct z_stream_s Gunzip;

typedef struct {
    size_t input_used;
    bool is_finished; // a member is; the next step starts another
    bool is_starved, is_damaged;
} GunzipStep;

MUST_CHECK Error *gunzip_open(Gunzip **gunzip);
void gunzip_release(Gunzip **gunzip);

// Appends at most `room` bytes. Both sizes are below 4 GiB.
MUST_CHECK Error *gunzip_step(Gunzip *gunzip, Bytes input, size_t room, Buffer *plain,
                              GunzipStep *step);
