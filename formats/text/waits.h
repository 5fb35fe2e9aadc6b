// The longest waits and who waited, which a list of functions by their own cost does not show.
#pragma once

#include "formats/text/style.h"
#include "profile/waits.h"

size_t waits_line_count(const Waits *waits);
void waits_print(const TextOutput *out, const Slice *slice, const Waits *waits);
