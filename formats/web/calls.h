// The `calls` request: the boxes of the chart in order of time, which calls_data.js decodes.
//
//   range     as for --time, and within the source's own; the default is all of that
//   threads   ids, joined by dots; the default is all that the source selects
#pragma once

#include "formats/web/answer.h"

MUST_CHECK Error *web_put_calls(const WebSource *source, const WebParameter *parameters,
                                Buffer *answer);
