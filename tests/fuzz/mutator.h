// Changes an input. Blind changes mostly spoil a length, and the reader then stops; so half of the
// time this changes one part, and mends the lengths around it.
#pragma once

#include "base/common.h"

// Those with lengths begin with one byte that is no part of the format.
typedef enum {
    UNFRAMED,
    FRAMED_AS_TEXT,
    FRAMED_AS_STEPS, // a kind, a size and that many bytes
    FRAMED_AS_TRACE, // the same, and some kinds hold columns
    FRAMED_AS_PROTOBUF,
} Framing;

// Gives the new size.
size_t mutate(Framing framing, uint8_t *data, size_t size, size_t room, unsigned seed);
