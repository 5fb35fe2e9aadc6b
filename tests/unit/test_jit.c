#include "capture/jit_formats.h"
#include "tests/unit/check.h"

enum { LOAD, MOVE, DEBUG_INFO, READ_TIME = 7 };

static const char *name_at(const JitTable *table, uint64_t address, uint64_t time)
{
    const JitFunction *function = jit_table_find(table, address, time);
    return function ? function->name : "none";
}

// Each call gets a block of the exact size, so that a sanitizer sees any read beyond it.
static JitTable parse_in_pieces(JitFormat *parse, Bytes file, size_t piece)
{
    JitTable table = {0};
    JitParser parser = {0};
    for (size_t start = 0, end = 0, used; end < file.size; start += used) {
        end = SMALLER(end + piece, file.size);
        AUTO_FREE uint8_t *copy = malloc(end - start);
        assert_non_null(copy);
        memcpy(copy, file.data + start, end - start);
        assert_ok(parse(&parser, (Bytes){copy, end - start}, READ_TIME, &table, &used));
        assert_true(used <= end - start);
    }
    return table;
}

static void a_map_reads_the_same_in_any_pieces(void **state)
{
    static const char map[] = "\xef\xbb\xbf"
                              "1000 10 JS:*f a.js:1\r\n"
                              "\nnot a line\n5000 10\n6000 0 empty\n7000 ffffffffffffffff huge\n"
                              "10000000000008000 10 too long\n"
                              "0x1FF0\t0x20  across pages \n"
                              "3000 10 unfinished";
    for (size_t piece = 1; piece < sizeof map; piece++) {
        SCOPED(jit_table_free)
        JitTable table = parse_in_pieces(jit_parse_perf_map,
                                         (Bytes){(const uint8_t *)map, sizeof map - 1}, piece);
        assert_int_equal(table.functions.count, 2);
        assert_string_equal(name_at(&table, 0x100f, 0), "JS:*f a.js:1");
        assert_string_equal(name_at(&table, 0x1010, 0), "none");
        assert_string_equal(name_at(&table, 0x200f, 0), "across pages");
    }
}

static void put_record(Buffer *dump, uint32_t kind, uint64_t time, size_t size)
{
    buffer_put(dump, (uint32_t[]){kind, (uint32_t)size + 16}, 8);
    buffer_put(dump, &time, sizeof time);
}

static void put_load(Buffer *dump, uint64_t time, uint64_t start, size_t size, const char *name)
{
    put_record(dump, LOAD, time, 40 + strlen(name) + 1 + size);
    buffer_put(dump, (uint64_t[]){1, start, start, size, 0}, 40);
    buffer_put(dump, name, strlen(name) + 1);
    while (size--)
        buffer_put(dump, "\x90", 1);
}

static Buffer make_dump(uint32_t flags, size_t large_size)
{
    Buffer dump = {0};
    buffer_put(&dump, (uint32_t[]){0x4a695444, 1, 48, 62, 0, 1, 0, 0, flags, 0, 0, 0}, 48);
    put_load(&dump, 100, 0x1000, 16, "mover");
    put_record(&dump, DEBUG_INFO, 110, 3);
    buffer_put(&dump, "abc", 3);
    put_load(&dump, 120, 0x10000, large_size, "large");
    put_record(&dump, MOVE, 200, 48);
    buffer_put(&dump, (uint64_t[]){1, 0x2000, 0x1000, 0x2000, 16, 0}, 48);
    put_load(&dump, 300, 0x1000, 16, "successor");
    return dump;
}

static void a_dump_reads_the_same_in_any_pieces(void **state)
{
    SCOPED(buffer_free) Buffer dump = make_dump(0, 20000);
    for (size_t piece = 1; piece < 2 * buffer_size(&dump); piece += 1 + piece / 4) {
        SCOPED(jit_table_free)
        JitTable table = parse_in_pieces(jit_parse_dump, buffer_bytes(&dump), piece);
        assert_string_equal(name_at(&table, 0x1000, 299), "mover");
        assert_string_equal(name_at(&table, 0x1000, 300), "successor");
        assert_string_equal(name_at(&table, 0x2000, 400), "mover");
        assert_string_equal(name_at(&table, 0x10000 + 19999, 400), "large");
    }
}

static void times_of_another_clock_are_not_used(void **state)
{
    SCOPED(buffer_free) Buffer dump = make_dump(1, 16);
    SCOPED(jit_table_free) JitTable table = parse_in_pieces(jit_parse_dump, buffer_bytes(&dump), 9);
    assert_string_equal(name_at(&table, 0x1000, READ_TIME), "successor");
    assert_string_equal(name_at(&table, 0x2000, READ_TIME), "mover");
}

static void damage_spares_the_records_before_it(void **state)
{
    enum { FIRST_RECORD_END = 48 + 16 + 40 + sizeof "mover" + 16 };
    SCOPED(buffer_free) Buffer dump = make_dump(0, 16);
    for (size_t at = 0; at < buffer_size(&dump); at++) {
        dump.bytes.items[at] ^= 0x88;
        SCOPED(jit_table_free)
        JitTable table = parse_in_pieces(jit_parse_dump, buffer_bytes(&dump), 13);
        if (at >= FIRST_RECORD_END)
            assert_string_equal(table.functions.items[0].name, "mover");
        dump.bytes.items[at] ^= 0x88;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_reads_the_same_in_any_pieces),
        cmocka_unit_test(a_dump_reads_the_same_in_any_pieces),
        cmocka_unit_test(times_of_another_clock_are_not_used),
        cmocka_unit_test(damage_spares_the_records_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
