// Times of day and dates, as people type and read them. They are local unless they end in Z.
// Every TimeRange here is in ns since 1970, and has both ends.
#pragma once

#include "base/units.h"

// Whether the text is to be taken for such a time or range, be it well written or not.
bool clock_time_is_meant(const char *text);

// One of:
//   03:10   03:10:30   2026-12-25 03:10   yesterday     that minute, second or day
//   03:10-03:20   23:50-00:10   03:10-   -03:10         from one to the other
//   last-1h   last-hour                                 the end of `recorded`
// A time without a date is the latest one that begins before the end of `recorded`.
MUST_CHECK Error *clock_parse_range(const char *text, TimeRange recorded, TimeRange *range);

// Finds the faults that do not depend on the recording.
MUST_CHECK Error *clock_check_range(const char *text);

MUST_CHECK Error *clock_parse_moment(const char *text, TimeRange recorded, uint64_t *moment);

typedef struct {
    char text[96];
} ClockText;

// "2026-12-25 03:10:30 CET"
ClockText clock_moment_text(uint64_t moment);

// The first round time after `moment`, of those that lie at least `least_gap` apart.
uint64_t clock_next_tick(uint64_t moment, uint64_t least_gap);

// "03:10:30", "03:10" or the day, "12-25", as suits that gap.
ShortText clock_tick_text(uint64_t moment, uint64_t least_gap);

// "2026-12-25 03:10 to 03:20 CET"
ClockText clock_range_text(TimeRange range);
