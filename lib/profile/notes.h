// What a reader of a slice should know: what was lost, cut or unnamed, and the remedy for each.
#pragma once

#include "profile/slice.h"

// Each is one line of raw text, to be escaped like a name.
typedef VECTOR(char *) Notes;

// The profile's own notes that bear on the slice's metric, then one for each module that leaves
// much of the slice unnamed.
MUST_CHECK Error *notes_collect_caveats(const Slice *slice, Notes *notes);

// The same, and with a base how noise is judged, for the views that mark changes.
MUST_CHECK Error *notes_collect(const Slice *slice, Notes *notes);

// Those of its own that both leave out, for an output that has every metric.
MUST_CHECK Error *notes_collect_others(const Slice *slice, Notes *notes);

void notes_free(Notes *notes);

MUST_CHECK PRINTF_LIKE(2) Error *notes_add(Notes *notes, const char *format, ...);
