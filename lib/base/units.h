// Quantities, as people read and type them.
#pragma once

#include <time.h>

#include "base/error.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

// Traces store these numbers.
typedef enum { UNIT_COUNT = 0, UNIT_NANOSECONDS = 1, UNIT_BYTES = 2 } Unit;

// A short string returned by value, to be used within one expression: units_count(n).text.
typedef struct {
    char text[32];
} ShortText;

// "count", "nanoseconds" or "bytes".
const char *units_name(Unit unit);

// "1,234,567"
ShortText units_count(int64_t value);

// Three significant digits for times and sizes ("12.3 ms", "1.50 MiB"); counts are exact.
ShortText units_format(Unit unit, int64_t value);

// For a column: a count that is wider than `width` gets three digits too ("1.16 G").
ShortText units_format_within(Unit unit, int64_t value, size_t width);

// 100 * part / whole, or 0 when the whole is 0.
double units_percent(int64_t part, int64_t whole);

// "" for one, "s" otherwise.
const char *units_plural(uint64_t count);

// "30s", "1.5ms", "2m", "1h"; a bare number is seconds.
MUST_CHECK Error *units_parse_duration(const char *text, uint64_t *ns);

// In ns from the start of a recording. `to` is 0 for no end.
typedef struct {
    uint64_t from, to;
} TimeRange;

// "1s-2.5s", "500ms-" or "-2s".
MUST_CHECK Error *units_parse_range(const char *text, TimeRange *range);

// "4096", "64K", "1.5M", "2G", in powers of 1024; "MB" and "MiB" do as well as "M".
MUST_CHECK Error *units_parse_size(const char *text, uint64_t *bytes);

// A decimal whole number within the bounds.
MUST_CHECK Error *units_parse_whole(const char *text, uint64_t lowest, uint64_t highest,
                                    uint64_t *value);

uint64_t clock_ns(clockid_t clock);

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

// What the wall clock, as it is set now, read at a time of CLOCK_MONOTONIC.
uint64_t clock_unix_time_of(uint64_t time);
