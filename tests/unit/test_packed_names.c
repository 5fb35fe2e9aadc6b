#include "replay/packed_names.h"
#include "tests/unit/check.h"

static uint64_t places[] = {0x10, 0x2000, UINT64_MAX};
static const Addresses offsets = {places, COUNT_OF(places), COUNT_OF(places)};

static void encode(Buffer *bytes)
{
    SCOPED(names_free) Names names = {0};
    assert_ok(vector_resize(&names.places, offsets.count));
    for (uint32_t i = 0; i < offsets.count; i++) {
        NamedFrame frame = {.line = 100 + i};
        assert_ok(strings_add(&names.strings, "app.c", &frame.file));
        assert_ok(names_add_unnamed(&names, "app", places[i], &frame.function));
        assert_ok(names_set_place(&names, i, frame));
    }
    packed_names_encode(&names, &offsets, bytes);
}

static void any_of_the_places_can_be_read_back(void **state)
{
    SCOPED(buffer_free) Buffer bytes = {0};
    encode(&bytes);
    SCOPED(names_free) Names names = {0};
    assert_ok(packed_names_decode(buffer_bytes(&bytes), &(Addresses){places + 1, 1, 1}, &names));
    NamedFrame frame = names.frames.items[names.places.items[0].first];
    assert_int_equal(frame.line, 101);
    assert_string_equal(strings_get(&names.strings, frame.file), "app.c");
    assert_string_equal(
        strings_get(&names.strings, names.functions.items[frame.function].names.name),
        "app+0x2000");
}

static void every_cut_is_noticed(void **state)
{
    SCOPED(buffer_free) Buffer bytes = {0};
    encode(&bytes);
    for (size_t size = 0; size < buffer_size(&bytes); size++) {
        SCOPED(names_free) Names names = {0};
        Bytes cut = {buffer_bytes(&bytes).data, size};
        assert_fails(packed_names_decode(cut, &offsets, &names), "damaged");
    }
}

static void assert_usable(const Names *names)
{
    assert_int_equal(names->places.count, offsets.count);
    VECTOR_EACH (place, &names->places)
        assert_true(place->count && place->first + place->count <= names->frames.count);
    VECTOR_EACH (frame, &names->frames)
        assert_true(frame->function < names->functions.count &&
                    frame->file < strings_count(&names->strings));
}

static void any_changed_byte_is_refused_or_harmless(void **state)
{
    SCOPED(buffer_free) Buffer bytes = {0};
    encode(&bytes);
    uint8_t *data = (uint8_t *)buffer_bytes(&bytes).data;
    for (size_t i = 0; i < buffer_size(&bytes) * 256; i++) {
        data[i / 256]++;
        SCOPED(names_free) Names names = {0};
        Error *error = packed_names_decode(buffer_bytes(&bytes), &offsets, &names);
        if (!error)
            assert_usable(&names);
        error_free(error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_of_the_places_can_be_read_back),
        cmocka_unit_test(every_cut_is_noticed),
        cmocka_unit_test(any_changed_byte_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
