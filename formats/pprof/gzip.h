// Compresses into a stream, piece by piece. A failed write is left in its error indicator.
#pragma once

#include <stdio.h>

#include "base/buffer.h"

typedef struct Gzip Gzip;

MUST_CHECK Error *gzip_open(FILE *stream, Gzip **gzip);
void gzip_free(Gzip *gzip);

void gzip_write(Gzip *gzip, Bytes bytes);

// Writes what is held back, and the trailer.
void gzip_finish(Gzip *gzip);
