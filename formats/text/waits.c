#include "formats/text/waits.h"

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
    style_print(out, INK_BOLD, "%*s  %-*s%s\n", COST_WIDTH, "Longest waits", KIND_WIDTH, "Kind",
                "In");
    size_t room = style_room(out, COST_WIDTH + 2 + KIND_WIDTH);
    for (size_t i = 0; i < SMALLER(waits->count, MOST_ROWS); i++) {
        const Wait *wait = &waits->items[i];
        style_cost(out, slice, wait->time);
        fputs("  ", out->stream);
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
