#include "base/base64.h"

void base64_put(Buffer *out, Bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t size = SMALLER(bytes.size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < size; i++)
            bits |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        char group[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= size; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        buffer_put(out, group, sizeof group);
    }
}
