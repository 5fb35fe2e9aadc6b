// Puts untrusted text into XML.
#pragma once

#include "base/buffer.h"

// As an element's content, shortened to `columns` like text_fit.
void markup_put_fitted(Buffer *out, const char *text, size_t columns);

// As a JSON string, quotes included, within an element's content.
void markup_put_json(Buffer *out, const char *text);
