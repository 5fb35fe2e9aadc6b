// The flat list of `dprof report`.
#pragma once

#include "formats/text/style.h"
#include "profile/totals.h"

// For `limit`: as many rows as fit the terminal, and all of them elsewhere.
#define REPORT_FIT UINT64_MAX

// Writes the first `limit` groups (0: all). CSV has no place for the notes.
MUST_CHECK Error *report_write(const TextOutput *out, TextFormat format, const Totals *totals,
                               uint64_t limit, const Notes *notes);
