// The page's request `code`: one function's annotated source and machine code, as JSON.
#pragma once

#include "formats/web/page.h"

// Takes `function`, `metric`, and the parameters of selection.h. page/code.js has the answer's
// type.
MUST_CHECK Error *web_answer_code(const WebSource *source, const WebParameter *parameters,
                                  Buffer *answer);

// Stores the answers for each metric's costliest functions, up to a bound.
MUST_CHECK Error *web_embed_code(WebFile *file, const WebSource *source);

// Why not even a server has the function's source or machine code; empty if it may have.
const char *web_why_no_code(const Profile *profile, uint32_t function);
