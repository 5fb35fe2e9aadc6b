#include "profile/moments.h"

#include <ctype.h>

#include "base/clock_time.h"

static bool starts_like_label(const char *text)
{
    return *text && !isdigit((unsigned char)*text) && !strchr(".-", *text);
}

Error *moments_parse_range(const char *text, TimeRange *times, const char **labelled)
{
    const char *dash = strchr(text, '-');
    *times = (TimeRange){0};
    if (clock_time_is_meant(text)) {
        *labelled = text;
        return clock_check_range(text);
    }
    *labelled = dash && (starts_like_label(text) || starts_like_label(dash + 1)) ? text : NULL;
    return *labelled ? NULL : units_parse_range(text, times);
}

void moments_name_snapshot(const Profile *profile, size_t index, Buffer *name)
{
    StringId label = profile->snapshots.items[index].label;
    size_t uses = 0, use = 0;
    for (size_t i = 0; i < profile->snapshots.count; i++) {
        uses += profile->snapshots.items[i].label == label;
        use = i == index ? uses : use;
    }
    buffer_put_text(name, profile_text(profile, label));
    if (uses > 1)
        buffer_put_format(name, "#%zu", use);
}
