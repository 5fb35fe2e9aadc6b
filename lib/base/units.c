#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    const char *suffix;
    uint64_t size;
} Scale;

static const Scale time_scales[] = {
    {"ns", 1},
    {"us", NS_PER_US},
    {"ms", NS_PER_MS},
    {"s", NS_PER_SECOND},
    {"m", 60 * NS_PER_SECOND},
    {"h", 3600 * NS_PER_SECOND},
    {"d", 86400 * NS_PER_SECOND},
};
enum { PRINTED_TIME_SCALES = 4 }; // costs are easier to compare in seconds than in minutes

static const Scale byte_scales[] = {
    {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", UINT64_C(1) << 40},
};

const char *units_name(Unit unit)
{
    return unit == UNIT_NANOSECONDS ? "nanoseconds" : unit == UNIT_BYTES ? "bytes" : "count";
}

ShortText units_count(int64_t value)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, value);
    ShortText result = {0};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > (value < 0) && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

static ShortText format_scaled(int64_t value, const Scale *scales, size_t count)
{
    double magnitude = value < 0 ? -(double)value : (double)value;
    size_t scale = 0;
    while (scale + 1 < count && magnitude / (double)scales[scale].size >= 999.5)
        scale++;
    double scaled = magnitude / (double)scales[scale].size;
    int decimals = scale == 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%s%.*f %s", value < 0 ? "-" : "", decimals, scaled,
             scales[scale].suffix);
    return result;
}

ShortText units_format(Unit unit, int64_t value)
{
    if (unit == UNIT_COUNT || value == 0)
        return units_count(value);
    if (unit == UNIT_BYTES)
        return format_scaled(value, byte_scales, COUNT_OF(byte_scales));
    return format_scaled(value, time_scales, PRINTED_TIME_SCALES);
}

ShortText units_format_within(Unit unit, int64_t value, size_t width)
{
    static const Scale scales[] = {{"", 1},
                                   {"k", 1000},
                                   {"M", 1000000},
                                   {"G", 1000000000},
                                   {"T", 1000000000000},
                                   {"P", 1000000000000000},
                                   {"E", 1000000000000000000}};
    ShortText text = units_format(unit, value);
    return unit == UNIT_COUNT && strlen(text.text) > width
               ? format_scaled(value, scales, COUNT_OF(scales))
               : text;
}

double units_percent(int64_t part, int64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

const char *units_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

Error *units_parse_duration(const char *text, uint64_t *ns)
{
    size_t number_size = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    const char *suffix = *end ? end : "s";
    for (size_t i = 0; number_size && end == text + number_size && i < COUNT_OF(time_scales); i++) {
        double scaled = number * (double)time_scales[i].size + 0.5;
        if (strcmp(suffix, time_scales[i].suffix) == 0 && scaled < (double)INT64_MAX) {
            *ns = (uint64_t)scaled;
            return NULL;
        }
    }
    return error_new("'%s' is not a time; write one like 30s, 500ms or 2m", text);
}

Error *units_parse_range(const char *text, TimeRange *range)
{
    const char *dash = strchr(text, '-');
    if (!dash || !text[1])
        return error_new("'%s' is not a range; write one like 1s-2.5s, 500ms- or -2s", text);
    AUTO_FREE char *from = NULL;
    TRY(memory_format(&from, "%.*s", (int)(dash - text), text));
    *range = (TimeRange){0};
    if (*from)
        TRY(units_parse_duration(from, &range->from));
    if (dash[1])
        TRY(units_parse_duration(dash + 1, &range->to));
    if (dash[1] && range->to <= range->from)
        return error_new("'%s' does not end after it starts; put the earlier time first", text);
    return NULL;
}

Error *units_parse_size(const char *text, uint64_t *bytes)
{
    size_t number_size = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    const char *suffix = *end ? end : "B";
    bool ends_well = !suffix[1] || strcmp(suffix + 1, "B") == 0 || strcmp(suffix + 1, "iB") == 0;
    for (size_t i = 0; number_size && end == text + number_size && i < COUNT_OF(byte_scales); i++) {
        double scaled = number * (double)byte_scales[i].size;
        if (toupper((unsigned char)*suffix) == *byte_scales[i].suffix && ends_well &&
            scaled < (double)INT64_MAX) {
            *bytes = (uint64_t)scaled;
            return NULL;
        }
    }
    return error_new("'%s' is not a size; write one like 512K, 100M or 2G", text);
}

Error *units_parse_whole(const char *text, uint64_t lowest, uint64_t highest, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || *value < lowest || *value > highest)
        return error_new("'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, lowest,
                         highest);
    return NULL;
}

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_unix_time_of(uint64_t time)
{
    return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC) + time;
}
