// The keys and passwords that this process was given, so that no message repeats one.
#pragma once

#include "base/buffer.h"

#define SECRET_MASK "********"

typedef struct {
    size_t start, size;
} TextSpan;

// The password in [SCHEME://]USER:PASSWORD@HOST, or a USER that stands alone and may be a token.
TextSpan secrets_find_in_url(const char *url);

MUST_CHECK Error *secrets_add(const char *secret, size_t size);

// Appends the text with each secret in it masked. One of under four bytes is left, since it would
// match parts of words.
void secrets_mask(Buffer *out, const char *text);

// The same for an error, which it consumes. Passes NULL through.
MUST_CHECK Error *secrets_mask_error(Error *error);
