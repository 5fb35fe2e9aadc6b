#include "object/build_id.h"

BuildId build_id_from(Bytes bytes)
{
    BuildId id = {.size = (uint8_t)SMALLER(bytes.size, LONGEST_BUILD_ID)};
    if (id.size)
        memcpy(id.bytes, bytes.data, id.size);
    return id;
}

BuildId build_id_parse(const char *text)
{
    BuildId id = {0};
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    if (text[length] || length % 2 || length / 2 > LONGEST_BUILD_ID)
        return id;
    for (; *text; text += 2)
        id.bytes[id.size++] = (uint8_t)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    return id;
}

BuildIdText build_id_text(const BuildId *id)
{
    static const char digits[] = "0123456789abcdef";
    BuildIdText result = {0};
    for (size_t i = 0; i < id->size; i++) {
        result.text[2 * i] = digits[id->bytes[i] >> 4];
        result.text[2 * i + 1] = digits[id->bytes[i] & 15];
    }
    return result;
}
