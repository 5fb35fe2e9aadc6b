#include "formats/trace/format.h"

static const uint8_t magic[] = {0x5d, 0x2a, 0x4d, 0x18, 12,  0,    0,    0,
                                'd',  'p',  'r',  'o',  'f', '\0', '\r', '\n'};

_Static_assert(sizeof magic + sizeof(uint32_t) == TRACE_HEADER_SIZE, "magic, then version");

void trace_header_encode(uint8_t header[TRACE_HEADER_SIZE])
{
    uint32_t version = TRACE_VERSION;
    memcpy(header, magic, sizeof magic);
    memcpy(header + sizeof magic, &version, sizeof version);
}

bool trace_header_decode(const uint8_t header[TRACE_HEADER_SIZE], uint32_t *version)
{
    memcpy(version, header + sizeof magic, sizeof *version);
    return trace_header_begins((Bytes){header, TRACE_HEADER_SIZE});
}

bool trace_header_begins(Bytes bytes)
{
    return memcmp(bytes.data, magic, SMALLER(bytes.size, sizeof magic)) == 0;
}
