#include "object/go_names.h"
#include "object/go_rows.h"
#include "tests/unit/check.h"

enum { TEXT = 0x1000, SIZE = 32 };

// One function as Go 1.20 lays it out. Its second half is an inlined call.
typedef struct {
    char names[24], files[8];
    uint32_t units[1], functions[24], inlined[4];
    uint8_t steps[20];
} Parts;

static const Parts intact = {
    "\0main.run\0main.inner",
    "main.go",
    .functions = {0, 12, SIZE, 0, 1, 0, 0, 1, 6, 9, 3, 0, 5, 4 << 24, 0, 0, 14, ~0u, ~0u, ~0u, 0},
    .inlined = {0, 10, 4, 20},
    .steps = {0, 2, 4, 48, 28, 0, 2, 32, 0, 16, 16, 28, 16, 0, 0, 16, 2, 16, 0},
};

#define BYTES_OF(array) ((Bytes){(const uint8_t *)(array), sizeof(array)})

static GoTable table_over(const Parts *parts)
{
    return (GoTable){true,
                     1,
                     TEXT,
                     1,
                     BYTES_OF(parts->names),
                     BYTES_OF(parts->units),
                     BYTES_OF(parts->files),
                     BYTES_OF(parts->steps),
                     BYTES_OF(parts->functions),
                     BYTES_OF(parts->inlined)};
}

static void an_intact_table_gives_frames_and_lines(void **state)
{
    GoTable table = table_over(&intact);
    GoFunction function;
    assert_false(go_find_function(&table, TEXT - 1, &function));
    assert_false(go_find_function(&table, TEXT + SIZE, &function));
    assert_true(go_find_function(&table, TEXT + 20, &function));
    assert_int_equal(go_frame_size(&table, &function, TEXT), 0);
    assert_int_equal(go_frame_size(&table, &function, TEXT + 20), 24);
    GoFrame inner = go_frame_at(&table, &function, TEXT + 20);
    GoFrame outer = go_frame_at(&table, &function, inner.call_site);
    assert_string_equal(inner.name, "main.inner");
    assert_string_equal(inner.file, "main.go");
    assert_int_equal(inner.line, 21);
    assert_string_equal(outer.name, "main.run");
    assert_int_equal(outer.line, 7);
    assert_int_equal(outer.call_site, 0);
}

static void read_everything(const Parts *parts)
{
    GoTable table = table_over(parts);
    for (uint64_t address = TEXT; address < TEXT + SIZE; address += 10) {
        CfiRow row;
        go_cfi_row(&table, address, &row);
        SCOPED(names_free) Names names = {0};
        assert_ok(vector_push(&names.places, (FrameSpan){0}));
        assert_ok(go_resolve(&table, &(Addresses){.items = &address, .count = 1}, &names));
        assert_int_equal(names.places.items[0].count, names.frames.count);
    }
}

static void any_damaged_byte_is_survived(void **state)
{
    static const uint8_t values[] = {0, 1, 20, 0x7f, 0x80, 0xff};
    for (size_t at = 0; at < sizeof intact; at++) {
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            Parts parts = intact;
            ((uint8_t *)&parts)[at] = values[i];
            read_everything(&parts);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_intact_table_gives_frames_and_lines),
        cmocka_unit_test(any_damaged_byte_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
