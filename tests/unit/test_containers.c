#include <stdatomic.h>

#include "base/buffer.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "base/table.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

typedef struct {
    uint64_t key, value;
} Entry;

static void vector_zeroes_what_resizing_adds(void **state)
{
    AUTO_VECTOR IdVector ids = {0};
    for (uint32_t i = 0; i < 100; i++)
        assert_ok(vector_push(&ids, i + 1));
    assert_ok(vector_resize(&ids, 10));
    assert_ok(vector_resize(&ids, 1000));
    for (uint32_t i = 0; i < ids.count; i++)
        assert_int_equal(ids.items[i], i < 10 ? i + 1 : 0);
}

static void vector_can_push_its_own_item(void **state)
{
    AUTO_VECTOR IdVector ids = {0};
    assert_ok(vector_push(&ids, 7));
    for (int i = 0; i < 100; i++)
        assert_ok(vector_push(&ids, ids.items[0]));
    assert_int_equal(*vector_last(&ids), 7);
}

static void vector_refuses_more_than_ids_can_name(void **state)
{
    AUTO_VECTOR IdVector ids = {0};
    assert_fails(vector_reserve(&ids, NO_ID), "out of memory");
    assert_fails(vector_resize(&ids, SIZE_MAX), "out of memory");
    assert_int_equal(ids.count, 0);
}

static void vector_search_counts_equal_keys(void **state)
{
    static const uint64_t keys[] = {10, 20, 20, 30};
    AUTO_VECTOR VECTOR(Entry) entries = {0};
    assert_int_equal(vector_count_up_to(&entries, value, 5), 0);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_ok(vector_push(&entries, (Entry){.value = keys[i]}));
    assert_int_equal(vector_count_up_to(&entries, value, 9), 0);
    assert_int_equal(vector_count_up_to(&entries, value, 10), 1);
    assert_int_equal(vector_count_up_to(&entries, value, 20), 3);
    assert_int_equal(vector_count_up_to(&entries, value, UINT64_MAX), 4);
}

static void table_ids_follow_insertion(void **state)
{
    AUTO_TABLE TABLE(Entry) table = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint64_t i = 0; i < 1000; i++) {
            uint32_t id = NO_ID;
            assert_ok(table_intern(&table, &(uint64_t){i << 32}, &id));
            assert_int_equal(id, i);
        }
    }
    assert_int_equal(table.count, 1000);
}

static void table_agrees_with_an_array(void **state)
{
    enum { KEYS = 200, STEPS = 3000 };
    AUTO_TABLE TABLE(Entry) table = {0};
    uint64_t model[KEYS] = {0}; // 0 is absent
    Random random = {1};
    for (uint64_t step = 1; step <= STEPS; step++) {
        uint64_t key = random_below(&random, KEYS);
        // Removal grows likelier, so the table fills and then empties.
        if (random_below(&random, STEPS) < step) {
            table_remove(&table, &key);
            model[key] = 0;
        } else {
            Entry *entry;
            assert_ok(table_put(&table, &key, &entry));
            assert_int_equal(entry->value, model[key]);
            entry->value = model[key] = step;
        }
        size_t present = 0;
        for (key = 0; key < KEYS; key++) {
            const Entry *entry = table_find(&table, &key);
            assert_int_equal(entry ? entry->value : 0, model[key]);
            present += model[key] != 0;
        }
        assert_int_equal(table.count, present);
    }
}

static bool index_holds(const HashIndex *index, uint32_t hash, uint32_t id)
{
    HashProbe probe = hash_probe(hash);
    uint32_t found;
    while ((found = hash_index_next(index, &probe)) != NO_ID && found != id)
        ;
    return found == id;
}

// Hashes on either side of zero make one long run that wraps around the end of the slots.
static void index_survives_removal_among_collisions(void **state)
{
    enum { IDS = 24 };
    SCOPED(hash_index_free) HashIndex index = {0};
    bool stored[IDS] = {0};
    Random random = {2};
    for (int step = 0; step < 2000; step++) {
        uint32_t id = random_below(&random, IDS);
        if (stored[id])
            hash_index_remove(&index, id % 7 - 3, id);
        else
            assert_ok(hash_index_add(&index, id % 7 - 3, id));
        stored[id] = !stored[id];
        for (id = 0; id < IDS; id++)
            assert_int_equal(index_holds(&index, id % 7 - 3, id), stored[id]);
    }
}

static void strings_are_interned_and_stay_put(void **state)
{
    SCOPED(strings_free) Strings strings = {0};
    StringId first, id;
    assert_ok(strings_add(&strings, "name", &first));
    const char *text = strings_get(&strings, first);
    for (int i = 0; i < 5000; i++)
        assert_ok(strings_add_format(&strings, &id, "name%d", i));
    assert_int_equal(strings_count(&strings), 5002);
    assert_ptr_equal(strings_get(&strings, first), text);
    assert_ok(strings_add_sized(&strings, "namesake", 4, &id));
    assert_int_equal(id, first);
    assert_ok(strings_add_sized(&strings, "name\0sake", 9, &id));
    assert_int_equal(id, first);
    assert_ok(strings_add(&strings, NULL, &id));
    assert_int_equal(id, 0);
    assert_string_equal(strings_get(&strings, id), "");
}

static void arena_aligns_and_terminates_any_size(void **state)
{
    static char source[1 << 20];
    static const size_t sizes[] = {0, 1, 7, 8, 1023, 1024, sizeof source, 3};
    memset(source, 'x', sizeof source);
    SCOPED(arena_free) Arena arena = {0};
    const char *copies[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        copies[i] = arena_copy(&arena, source, sizes[i]);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_int_equal((uintptr_t)copies[i] % 8, 0);
        assert_int_equal(strlen(copies[i]), sizes[i]);
    }
}

static Error *count_run(void *runs, size_t index)
{
    ((atomic_int *)runs)[index]++;
    return NULL;
}

static Error *always_fail(void *context, size_t index)
{
    return error_new("job %zu failed", index);
}

static void parallel_runs_each_job_once(void **state)
{
    atomic_int runs[500] = {0};
    assert_ok(parallel_run(COUNT_OF(runs), count_run, runs));
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_int_equal(runs[i], 1);
    assert_ok(parallel_run(0, always_fail, NULL));
    assert_fails(parallel_run(100, always_fail, NULL), "failed");
}

static void a_checked_buffer_needs_no_memory_for_its_text(void **state)
{
    SCOPED(buffer_free) Buffer buffer = {0};
    for (size_t size = 1; size < 300; size++) {
        buffer_put_text(&buffer, "x");
        size_t capacity = buffer.bytes.capacity;
        assert_int_equal(strlen(buffer_text(&buffer)), size);
        assert_int_equal(buffer.bytes.capacity, capacity);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_zeroes_what_resizing_adds),
        cmocka_unit_test(vector_can_push_its_own_item),
        cmocka_unit_test(vector_refuses_more_than_ids_can_name),
        cmocka_unit_test(vector_search_counts_equal_keys),
        cmocka_unit_test(table_ids_follow_insertion),
        cmocka_unit_test(table_agrees_with_an_array),
        cmocka_unit_test(index_survives_removal_among_collisions),
        cmocka_unit_test(strings_are_interned_and_stay_put),
        cmocka_unit_test(arena_aligns_and_terminates_any_size),
        cmocka_unit_test(a_checked_buffer_needs_no_memory_for_its_text),
        cmocka_unit_test(parallel_runs_each_job_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
