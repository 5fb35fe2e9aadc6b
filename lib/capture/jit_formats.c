#include "capture/jit_formats.h"

#include <ctype.h>

#include "base/cursor.h"

enum {
    DUMP_MAGIC = 0x4a695444,
    DUMP_HEADER_SIZE = 40,
    DUMP_OWN_CLOCK = 1,
    RECORD_HEADER_SIZE = 16,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    LONGEST_NEEDED = 8192, // of a record; the code at its end is not
};

static void skip_blanks(Cursor *line)
{
    while (cursor_left(line) && isblank(line->bytes.data[line->offset]))
        line->offset++;
}

static uint64_t read_hex(Cursor *line)
{
    skip_blanks(line);
    if (cursor_left(line) > 2 &&
        strncasecmp((const char *)line->bytes.data + line->offset, "0x", 2) == 0)
        line->offset += 2;
    uint64_t value = 0;
    size_t digits = 0;
    int digit;
    for (; isxdigit(digit = cursor_u8(line)); digits++)
        value = value << 4 | (uint64_t)(isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
    line->failed |= !isblank(digit) || !digits || digits > 2 * sizeof value;
    return value;
}

Error *jit_parse_perf_map(JitParser *parser, Bytes bytes, uint64_t time, JitTable *table,
                          size_t *used)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *used = 0;
    for (const uint8_t *end; (end = memchr(bytes.data + *used, '\n', bytes.size - *used));) {
        Cursor line = cursor_over((Bytes){bytes.data + *used, (size_t)(end - bytes.data) - *used});
        *used += line.bytes.size + 1;
        while (line.bytes.size && isspace(line.bytes.data[line.bytes.size - 1]))
            line.bytes.size--;
        if (line.bytes.size >= 3 && memcmp(line.bytes.data, byte_order_mark, 3) == 0)
            line.offset = 3;
        uint64_t start = read_hex(&line), size = read_hex(&line);
        skip_blanks(&line);
        if (!line.failed)
            TRY(jit_table_add(table, start, size, time, cursor_bytes(&line, cursor_left(&line))));
    }
    return NULL;
}

static Error *read_record(uint32_t kind, Cursor *record, uint64_t time, JitTable *table)
{
    cursor_bytes(record, 2 * sizeof(uint32_t) + sizeof(uint64_t)); // pid, tid and a second address
    uint64_t old_start = kind == RECORD_MOVE ? cursor_u64(record) : 0;
    uint64_t start = cursor_u64(record), size = cursor_u64(record);
    cursor_u64(record); // an index
    const JitFunction *moved = kind == RECORD_MOVE ? jit_table_find(table, old_start, time) : NULL;
    const char *name = moved ? moved->name : kind == RECORD_LOAD ? cursor_string(record) : "";
    return record->failed ? NULL
                          : jit_table_add(table, start, size, time,
                                          (Bytes){(const uint8_t *)name, strlen(name)});
}

static void read_dump_header(JitParser *parser, Cursor header)
{
    uint32_t magic = cursor_u32(&header);
    cursor_u32(&header); // the version
    parser->to_skip = cursor_u32(&header);
    cursor_bytes(&header, 3 * sizeof(uint32_t) + sizeof(uint64_t)); // machine, pad, pid and time
    parser->has_own_clock = cursor_u64(&header) & DUMP_OWN_CLOCK;
    parser->has_header = true;
    parser->is_damaged = magic != DUMP_MAGIC || parser->to_skip < DUMP_HEADER_SIZE;
}

Error *jit_parse_dump(JitParser *parser, Bytes bytes, uint64_t time, JitTable *table, size_t *used)
{
    *used = 0;
    if (!parser->has_header && bytes.size >= DUMP_HEADER_SIZE)
        read_dump_header(parser, cursor_over(bytes));
    while (parser->has_header && !parser->is_damaged) {
        size_t skipped = SMALLER(parser->to_skip, bytes.size - *used);
        *used += skipped;
        parser->to_skip -= skipped;
        Cursor record = cursor_over((Bytes){bytes.data + *used, bytes.size - *used});
        uint32_t kind = cursor_u32(&record), size = cursor_u32(&record);
        uint64_t own_time = cursor_u64(&record);
        if (record.failed || SMALLER(size, LONGEST_NEEDED) > record.bytes.size)
            break;
        parser->is_damaged = size < RECORD_HEADER_SIZE;
        parser->to_skip = size;
        record.bytes.size = SMALLER(size, record.bytes.size);
        if (!parser->is_damaged && kind <= RECORD_MOVE)
            TRY(read_record(kind, &record, parser->has_own_clock ? time : own_time, table));
    }
    return NULL;
}
