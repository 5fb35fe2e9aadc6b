// Base64, as in RFC 4648.
#pragma once

#include "base/buffer.h"

void base64_put(Buffer *out, Bytes bytes);
