// The line under a view's title: what was measured, how much of it is selected, and how it changed.
#pragma once

#include "base/buffer.h"
#include "base/clock_time.h"
#include "profile/slice.h"

// Appends raw text, to be escaped like a name.
void slice_summarize(const Slice *slice, Buffer *line);

// "estimated from one sample every 512 KiB"
void heap_describe_estimate(const Heap *heap, Buffer *line);

// The recorded command, or else the file's name.
const char *profile_title(const Profile *profile);

// One side of a comparison: its path, its time by the clock, or both.
void profile_name_side(const Profile *profile, bool is_base, Buffer *line);

// A time from the start, or where the profile goes by the clock, the date and time.
ClockText moment_time_text(const Profile *profile, uint64_t time);
