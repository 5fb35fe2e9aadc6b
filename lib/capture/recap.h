// What a trace says only once. Where its first segments may be dropped, each says it all again.
#pragma once

#include "base/strings.h"
#include "formats/trace/item.h"
#include "space/images.h"

typedef struct Sink Sink;

typedef struct {
    Image *image;
    TraceItem item; // patched or left out; its texts are in Recap.texts
} RecapEntry;

// Zeroed is off.
typedef struct {
    bool is_on;
    Strings notes, texts;
    VECTOR(RecapEntry) entries;
    TraceEarlier earlier; // its owner keeps this up to date
} Recap;

void recap_free(Recap *recap);

MUST_CHECK Error *recap_add_note(Recap *recap, const char *text);

// Writes a record of what was patched or left out in the image, and remembers it.
MUST_CHECK Error *recap_write(Sink *sink, Image *image, TraceItem item);

// At the start of a segment.
MUST_CHECK Error *recap_restate(Sink *sink);
