// Puts untrusted text into JSON.
#pragma once

#include "base/buffer.h"

// Appends the text as a string, quotes included. JSON cannot hold invalid UTF-8, so such a byte
// becomes the four characters \xNN.
void json_put_string(Buffer *out, const char *text);

// Starts a member of the object that `out` ends in, or for a NULL key an item of the array, with a
// comma where one is due. The key is the program's own.
void json_put_key(Buffer *out, const char *key);

// Each starts with json_put_key. A text is first escaped as for a terminal (text.h).
void json_put_text(Buffer *out, const char *key, const char *text);
void json_put_integer(Buffer *out, const char *key, int64_t value);
void json_put_real(Buffer *out, const char *key, double value);
void json_put_boolean(Buffer *out, const char *key, bool value);

// For "null", or the "{" or "[" that the caller will close.
void json_put_literal(Buffer *out, const char *key, const char *literal);
