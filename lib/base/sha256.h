// SHA-256, as in FIPS 180-4.
#pragma once

#include "base/buffer.h"

typedef struct {
    uint8_t bytes[32];
} Sha256;

Sha256 sha256(Bytes message);
