#include "base/clock_time.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { EARLIEST_YEAR = 1971, LATEST_YEAR = 2200, YEAR_ZERO = 1900 };
static const uint64_t MINUTE = 60 * NS_PER_SECOND, DAY = 86400 * NS_PER_SECOND;

typedef struct {
    bool has_date, has_time, is_utc;
    struct tm parts;
    uint64_t fraction; // of a second
    uint64_t length;   // of its last digit, if it has a time
} Point;

static bool take_word(const char **text, const char *word)
{
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

// In a shape, 9 stands for any digit.
static bool starts_with_shape(const char *text, const char *shape)
{
    for (; *shape; shape++, text++)
        if (*shape == '9' ? !isdigit((unsigned char)*text) : *text != *shape)
            return false;
    return true;
}

static bool starts_with_time(const char *text)
{
    return starts_with_shape(text, "9:9") || starts_with_shape(text, "99:9");
}

static bool starts_with_date(const char *text)
{
    return starts_with_shape(text, "9999-99-99");
}

static int take_digits(const char **text, size_t skipped, size_t count)
{
    int number = 0;
    for (*text += skipped; count--; ++*text)
        number = number * 10 + (**text - '0');
    return number;
}

static bool take_date(const char **text, Point *point)
{
    struct tm *parts = &point->parts;
    bool is_yesterday = take_word(text, "yesterday");
    if (is_yesterday || take_word(text, "today")) {
        struct tm now = {0};
        localtime_r(&(time_t){time(NULL)}, &now);
        *parts = (struct tm){
            .tm_year = now.tm_year, .tm_mon = now.tm_mon, .tm_mday = now.tm_mday - is_yesterday};
        return point->has_date = true;
    }
    if (!starts_with_date(*text))
        return true;
    int year = take_digits(text, 0, 4);
    parts->tm_year = year - YEAR_ZERO;
    parts->tm_mon = take_digits(text, 1, 2) - 1;
    parts->tm_mday = take_digits(text, 1, 2);
    struct tm real = *parts;
    timegm(&real);
    point->has_date = true;
    return year >= EARLIEST_YEAR && year <= LATEST_YEAR && real.tm_mon == parts->tm_mon &&
           real.tm_mday == parts->tm_mday;
}

static bool take_time(const char **text, Point *point)
{
    struct tm *parts = &point->parts;
    bool is_short = starts_with_shape(*text, "9:99");
    if (!is_short && !starts_with_shape(*text, "99:99"))
        return false;
    parts->tm_hour = take_digits(text, 0, is_short ? 1 : 2);
    parts->tm_min = take_digits(text, 1, 2);
    point->has_time = true;
    point->length = MINUTE;
    if (starts_with_shape(*text, ":99")) {
        parts->tm_sec = take_digits(text, 1, 2);
        point->length = NS_PER_SECOND;
        if (starts_with_shape(*text, ".9"))
            for (++*text; isdigit((unsigned char)**text) && point->length > 1;)
                point->fraction += (point->length /= 10) * (uint64_t)take_digits(text, 0, 1);
    }
    bool is_midnight = parts->tm_hour == 24 && !parts->tm_min && !parts->tm_sec;
    return (parts->tm_hour < 24 || is_midnight) && parts->tm_min < 60 && parts->tm_sec < 60;
}

static bool take_point(const char **text, Point *point)
{
    *point = (Point){0};
    if (!take_date(text, point))
        return false;
    bool has_time = !point->has_date || take_word(text, " ") || take_word(text, "T");
    if (has_time && !take_time(text, point))
        return false;
    point->is_utc = take_word(text, "Z");
    return true;
}

static long offset_at(time_t moment)
{
    struct tm parts = {0};
    localtime_r(&moment, &parts);
    return parts.tm_gmtoff;
}

// The two differ in the hour that comes twice. For a time that clocks skip, both are the jump.
typedef struct {
    uint64_t first, last;
    bool is_skipped;
} Occurrences;

static uint64_t in_ns(time_t seconds, uint64_t fraction)
{
    return (uint64_t)LARGER(seconds, 0) * NS_PER_SECOND + fraction;
}

// Not by mktime, whose choice in such hours depends on its earlier calls.
static Occurrences find_occurrences(const Point *point, int days_later)
{
    struct tm parts = point->parts;
    parts.tm_mday += days_later;
    time_t shown = timegm(&parts), day = (time_t)(DAY / NS_PER_SECOND);
    if (point->is_utc)
        return (Occurrences){in_ns(shown, point->fraction), in_ns(shown, point->fraction)};
    long before = offset_at(shown - day), after = offset_at(shown + day);
    time_t by_old = shown - before, by_new = shown - after;
    bool has_old = offset_at(by_old) == before, has_new = offset_at(by_new) == after;
    if (has_old || has_new)
        return (Occurrences){in_ns(has_old ? by_old : by_new, point->fraction),
                             in_ns(has_new ? by_new : by_old, point->fraction)};
    time_t jump = by_new;
    while (jump < by_old && offset_at(jump) == before)
        jump++;
    return (Occurrences){in_ns(jump, 0), in_ns(jump, 0), true};
}

static void set_day(Point *point, uint64_t moment)
{
    struct tm day = {0};
    (point->is_utc ? gmtime_r : localtime_r)(&(time_t){(time_t)(moment / NS_PER_SECOND)}, &day);
    point->parts.tm_year = day.tm_year;
    point->parts.tm_mon = day.tm_mon;
    point->parts.tm_mday = day.tm_mday;
}

static uint64_t last_before(Point point, uint64_t limit)
{
    if (!point.has_date)
        set_day(&point, limit);
    Occurrences found = find_occurrences(&point, 0);
    for (int days = -1;
         !point.has_date && days >= -2 && (found.is_skipped || found.first >= limit);)
        found = find_occurrences(&point, days--);
    return point.has_time && found.last < limit ? found.last : found.first;
}

// As the end of a range, a whole day is a part of it.
static uint64_t first_after(Point point, uint64_t limit)
{
    if (!point.has_date)
        set_day(&point, limit);
    Occurrences found = find_occurrences(&point, !point.has_time);
    // A range within the skipped hour is empty, and does not last until the next day.
    if (!point.has_date && found.last + found.is_skipped <= limit)
        found = find_occurrences(&point, 1);
    return found.first > limit ? found.first : found.last;
}

typedef struct {
    uint64_t last; // a duration, in place of all the rest
    bool has_from, has_dash, has_to;
    Point from, to;
} Written;

static bool read_last(const char *text, uint64_t *duration)
{
    static const char *const words[][2] = {
        {"minute", "1m"}, {"hour", "1h"}, {"day", "1d"}, {"week", "7d"}};
    if (!take_word(&text, "last-") && !take_word(&text, "last "))
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        text = strcmp(text, words[i][0]) == 0 ? words[i][1] : text;
    Error *error = units_parse_duration(text, duration);
    error_free(error);
    return !error && *duration;
}

static bool read_range(const char *text, Written *written)
{
    *written = (Written){0};
    if (read_last(text, &written->last))
        return true;
    written->has_from = *text != '-';
    if (written->has_from && !take_point(&text, &written->from))
        return false;
    written->has_dash = take_word(&text, "-");
    written->has_to = written->has_dash && *text;
    if (written->has_to && !take_point(&text, &written->to))
        return false;
    written->from.is_utc = written->to.is_utc = written->from.is_utc || written->to.is_utc;
    return !*text && (written->has_from || written->has_to);
}

bool clock_time_is_meant(const char *text)
{
    const char *first = text + (*text == '-');
    return starts_with_time(first) || starts_with_date(first) || read_range(text, &(Written){0});
}

static TimeRange place(const Written *written, TimeRange recorded)
{
    if (written->last)
        return (TimeRange){recorded.to - SMALLER(recorded.to, written->last), recorded.to};
    const Point *from = &written->from, *to = &written->to;
    if (!written->has_from) {
        uint64_t end = to->has_date ? first_after(*to, 0) : last_before(*to, recorded.to);
        if (end <= recorded.from)
            end = first_after(*to, recorded.from);
        return (TimeRange){SMALLER(recorded.from, end - 1), end};
    }
    uint64_t start = last_before(*from, to->has_date ? first_after(*to, 0) : recorded.to);
    if (!written->has_dash && from->has_date && from->has_time &&
        find_occurrences(from, 0).is_skipped)
        return (TimeRange){start, start};
    if (written->has_to)
        return (TimeRange){start, first_after(*to, start)};
    if (written->has_dash)
        return (TimeRange){start, LARGER(recorded.to, start + 1)};
    return (TimeRange){start, from->has_time ? start + from->length : first_after(*from, start)};
}

Error *clock_parse_range(const char *text, TimeRange recorded, TimeRange *range)
{
    tzset();
    Written written;
    if (!read_range(text, &written))
        return error_new("'%s' is not a time by the clock; write one like 03:10, 03:10-03:20, "
                         "2026-12-25T03:10 or last-1h",
                         text);
    *range = place(&written, recorded);
    if (range->to > range->from)
        return NULL;
    if (range->to == range->from && find_occurrences(&written.from, 0).is_skipped)
        return error_new("the clocks skipped '%s' when they went forward; choose another time",
                         text);
    return error_new("'%s' does not end after it starts; put the earlier time first", text);
}

Error *clock_check_range(const char *text)
{
    uint64_t now = clock_ns(CLOCK_REALTIME);
    return clock_parse_range(text, (TimeRange){now - 1, now}, &(TimeRange){0});
}

Error *clock_parse_moment(const char *text, TimeRange recorded, uint64_t *moment)
{
    tzset();
    Point point;
    const char *rest = text;
    if (!take_point(&rest, &point) || *rest)
        return error_new(
            "'%s' is not a moment by the clock; write one like 03:10:30 or 2026-12-25T03:10", text);
    *moment = last_before(point, recorded.to + 1);
    return NULL;
}

typedef struct {
    ShortText date, time, zone;
} Shown;

// `grain` is a minute, a second or a millisecond.
static Shown show(uint64_t moment, uint64_t grain)
{
    tzset();
    struct tm parts = {0};
    localtime_r(&(time_t){(time_t)(moment / NS_PER_SECOND)}, &parts);
    Shown shown = {0};
    strftime(shown.date.text, sizeof shown.date.text, "%F ", &parts);
    strftime(shown.zone.text, sizeof shown.zone.text, " %Z", &parts);
    char *time = shown.time.text;
    size_t used = strftime(time, sizeof shown.time.text, grain == MINUTE ? "%R" : "%T", &parts);
    if (grain == NS_PER_MS)
        snprintf(time + used, sizeof shown.time.text - used, ".%03u",
                 (unsigned)(moment % NS_PER_SECOND / NS_PER_MS));
    return shown;
}

ClockText clock_moment_text(uint64_t moment)
{
    Shown shown = show(moment, NS_PER_SECOND);
    ClockText result;
    snprintf(result.text, sizeof result.text, "%s%s%s", shown.date.text, shown.time.text,
             shown.zone.text);
    return result;
}

ClockText clock_range_text(TimeRange range)
{
    uint64_t grain = range.from % MINUTE == 0 && range.to % MINUTE == 0 ? MINUTE : NS_PER_SECOND;
    if (range.to - range.from < 10 * NS_PER_SECOND &&
        (range.from % NS_PER_SECOND || range.to % NS_PER_SECOND))
        grain = NS_PER_MS;
    Shown from = show(range.from, grain), to = show(range.to, grain);
    ClockText result;
    snprintf(result.text, sizeof result.text, "%.12s%.12s%.8s to %.12s%.12s%.8s", from.date.text,
             from.time.text, strcmp(from.zone.text, to.zone.text) != 0 ? from.zone.text : "",
             strcmp(from.date.text, to.date.text) != 0 ? to.date.text : "", to.time.text,
             to.zone.text);
    return result;
}

static uint64_t tick_gap(uint64_t least)
{
    static const uint64_t seconds[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                       600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        if (seconds[i] * NS_PER_SECOND >= least)
            return seconds[i] * NS_PER_SECOND;
    return (least / DAY + 1) * DAY;
}

uint64_t clock_next_tick(uint64_t moment, uint64_t least_gap)
{
    tzset();
    struct tm parts = {0};
    localtime_r(&(time_t){(time_t)(moment / NS_PER_SECOND)}, &parts);
    uint64_t gap = tick_gap(least_gap);
    return moment + gap - (moment + (uint64_t)parts.tm_gmtoff * NS_PER_SECOND) % gap;
}

ShortText clock_tick_text(uint64_t moment, uint64_t least_gap)
{
    uint64_t gap = tick_gap(least_gap);
    Shown shown = show(moment, gap < MINUTE ? NS_PER_SECOND : MINUTE);
    bool has_date = gap >= DAY || (gap >= DAY / 24 && strcmp(shown.time.text, "00:00") == 0);
    ShortText text;
    snprintf(text.text, sizeof text.text, "%.*s", has_date ? 5 : 8,
             has_date ? shown.date.text + strlen("2026-") : shown.time.text);
    return text;
}
