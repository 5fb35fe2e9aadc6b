// Repeats the page's selection, for the answers that need more than the page has.
#pragma once

#include "formats/web/answer.h"

// Leaves the part of *range that is also in the text, which is as for --time. The page may narrow
// the command line's time, but not widen it. The error's code is EINVAL.
MUST_CHECK Error *web_narrow_range(const char *text, TimeRange *range);

// Sets is_kept[id] for each of the ids, which are joined by dots. The error's code is EINVAL.
MUST_CHECK Error *web_mark_threads(const Profile *profile, const char *list, bool *is_kept);

// Applies these parameters on top of the source's own selection:
//
//   metric                a name
//   threads               ids, joined by dots
//   steps                 FIRST-END of the metric's timeline, if it has one
//   focus, ignore, hide   patterns, one a line
//
// The slice is zeroed, and is fit for annotating: its base and its calls do not follow.
MUST_CHECK Error *web_select(const WebSource *source, const WebParameter *parameters, Slice *slice);
