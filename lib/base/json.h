// Puts untrusted text into JSON.
#pragma once

#include "base/buffer.h"

// Appends the text as a string, quotes included. JSON cannot hold invalid UTF-8, so such a byte
// becomes the four characters \xNN.
void json_put_string(Buffer *out, const char *text);
