#include "formats/import/pprof_pruning.h"

#include "formats/import/pprof_pattern.h"

Error *pprof_find_dropped(PprofMessage *message, bool **dropped)
{
    Profile *profile = message->import->profile;
    StringId drop_text, keep_text;
    TRY(pprof_string(message, message->drop_frames, &drop_text));
    TRY(pprof_string(message, message->keep_frames, &keep_text));
    if (!drop_text)
        return NULL;
    SCOPED(pprof_pattern_free) PprofPattern drop = {0};
    SCOPED(pprof_pattern_free) PprofPattern keep = {0};
    TRY(pprof_pattern_compile(&drop, profile_text(profile, drop_text)));
    if (keep_text)
        TRY(pprof_pattern_compile(&keep, profile_text(profile, keep_text)));
    TRY(ALLOCATE(dropped, profile->functions.count));
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const char *name = profile_text(profile, profile_function(profile, id)->name);
        (*dropped)[id] = pprof_pattern_matches(&drop, name) && !pprof_pattern_matches(&keep, name);
    }
    if (!drop.is_too_intricate && !keep.is_too_intricate)
        return NULL;
    free(TAKE(*dropped));
    return profile_add_note(profile, "the file's pattern of frames to drop is too intricate to "
                                     "apply, so all are shown; --hide drops frames");
}

void pprof_prune(const Profile *profile, const bool *dropped, IdVector *frames)
{
    bool has_own = false;
    for (size_t i = 0; i < frames->count; i++) {
        if (!dropped[profile->frames.items[frames->items[i]].function])
            has_own = true;
        else if (has_own)
            frames->count = i;
    }
}
