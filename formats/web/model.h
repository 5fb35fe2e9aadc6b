// The answer to `profile`: all that the page needs to select and to draw by itself.
#pragma once

#include "formats/web/answer.h"

// Appends what decodeProfile of data.js reads: JSON, a NUL, and the columns of columns.h.
MUST_CHECK Error *web_put_model(const WebSource *source, const WebParameter *parameters,
                                Buffer *answer);
