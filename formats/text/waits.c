#include "formats/text/waits.h"

#include "formats/text/diff.h"

enum { MOST_ROWS = 8, KIND_WIDTH = 23, TITLE_AND_GAP = 2 };

size_t waits_line_count(const Waits *waits)
{
    return waits->count ? SMALLER(waits->count, MOST_ROWS) + TITLE_AND_GAP : 0;
}

void waits_print(const TextOutput *out, const Slice *slice, const Waits *waits)
{
    if (!waits->count)
        return;
    const Profile *profile = slice->profile;
    bool compares = profile->base.is_present;
    if (compares)
        diff_print_change_titles(out, "Waiting");
    else
        style_print(out, INK_BOLD, "%*s ", COST_WIDTH, "Longest waits");
    style_print(out, INK_BOLD, " %-*s%s\n", KIND_WIDTH, "Kind", "In");
    size_t room = style_room(out, (compares ? DIFF_CHANGE_WIDTH + 1 : COST_WIDTH + 2) + KIND_WIDTH);
    for (size_t i = 0; i < SMALLER(waits->count, MOST_ROWS); i++) {
        const Wait *wait = &waits->items[i];
        if (compares)
            diff_print_change(out, slice, wait->base_time, wait->time);
        else
            style_cost(out, slice, wait->time);
        fputs(compares ? " " : "  ", out->stream);
        style_pad(out,
                  style_name(out, INK_PLAIN, profile_label(profile, wait->key.kind), KIND_WIDTH),
                  KIND_WIDTH);
        size_t used = style_name(out, INK_PLAIN, profile_label(profile, wait->key.waiter), room);
        enum { LEAST_FOR_CALL = 12 };
        if (wait->key.call != NO_ID && (!room || used + LEAST_FOR_CALL <= room)) {
            style_print(out, INK_FAINT, " > ");
            style_name(out, INK_FAINT, profile_label(profile, wait->key.call),
                       room ? room - used - 3 : 0);
        }
        fputc('\n', out->stream);
    }
    fputc('\n', out->stream);
}
