// What `dprof info` says of traced calls.
#pragma once

#include "formats/text/data.h"

// After the recording's facts: what was traced, and where the threads were at a fatal signal.
void call_info_print(const TextOutput *out, const Profile *profile);
void call_info_print_left_out(const TextOutput *out, const Profile *profile);

// Fields of the recording, and then lists.
void call_info_write_totals(DataWriter *writer, const Profile *profile);
void call_info_write_lists(DataWriter *writer, const Profile *profile);
