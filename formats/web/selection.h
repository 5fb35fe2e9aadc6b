// Repeats the page's selection, for the answers that need more than the page has.
#pragma once

#include "formats/web/answer.h"

// "FROM-TO", in whole ns from the start of the recording. The error's code is EINVAL.
MUST_CHECK Error *web_parse_range(const char *text, TimeRange *range);

// Applies these parameters on top of the source's own selection:
//
//   metric                a name
//   threads               ids, joined by dots
//   steps                 FIRST-END of the metric's timeline, if it has one
//   focus, ignore, hide   patterns, one a line
//   no-inline
//
// The slice is zeroed, and is fit for annotating: its base and its calls do not follow.
MUST_CHECK Error *web_select(const WebSource *source, const WebParameter *parameters, Slice *slice);
