// One module's names as bytes, for `dprof pack`. dprof-trace(5) gives the layout.
#pragma once

#include "base/buffer.h"
#include "object/addresses.h"
#include "object/names.h"

// `names` has a place for each offset.
void packed_names_encode(const Names *names, const Addresses *offsets, Buffer *out);

// Gives `names` a place for each offset. It fails if the bytes are damaged or lack one.
MUST_CHECK Error *packed_names_decode(Bytes bytes, const Addresses *offsets, Names *names);

// The same for all the offsets that they have, which go into the empty list.
MUST_CHECK Error *packed_names_decode_all(Bytes bytes, Addresses *offsets, Names *names);
