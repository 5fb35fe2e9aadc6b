// A vector whose items can also be found by key: a map, a set and an interner in one.
//
// The key is the first sizeof(*key) bytes of an item and must hold no padding. Items stay in the
// order of insertion, and an item's index is its id. Zeroed is empty.
#pragma once

#include "base/hash_index.h"
#include "base/vector.h"

#define TABLE(Type)             \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
        HashIndex index;        \
    }

// What every TABLE looks like to the untyped functions below.
typedef struct __attribute__((may_alias)) {
    char *items;
    size_t count, capacity;
    HashIndex index;
} AnyTable;

#define AUTO_TABLE SCOPED(table_free)
void table_free(void *table);

// The id of the item with this key, or NO_ID.
#define table_find_id(table, key) \
    any_table_find((const AnyTable *)(table), sizeof *(table)->items, key, sizeof *(key))

// The item with this key, or NULL.
#define table_find(table, key)                            \
    ({                                                    \
        uint32_t found_ = table_find_id(table, key);      \
        found_ == NO_ID ? NULL : &(table)->items[found_]; \
    })

// Finds the item with this key, or adds one that is zero beyond the key.
#define table_intern(table, key, id) \
    any_table_intern((AnyTable *)(table), sizeof *(table)->items, key, sizeof *(key), id)

// Like table_intern, but gives a pointer, good until the table next changes.
#define table_put(table, key, item)                             \
    ({                                                          \
        uint32_t put_id_ = 0;                                   \
        Error *put_error_ = table_intern(table, key, &put_id_); \
        *(item) = put_error_ ? NULL : &(table)->items[put_id_]; \
        put_error_;                                             \
    })

// Moves the last item into the gap, so it is not for tables whose ids are kept.
#define table_remove(table, key) ((void)table_take(table, key, NULL))

// The same, but first copies the item to *item. False if there is none.
#define table_take(table, key, item) \
    any_table_take((AnyTable *)(table), sizeof *(table)->items, key, sizeof *(key), item)

// These are inlined, so that hashing, comparing and copying are compiled for the sizes.
INLINED uint32_t any_table_find(const AnyTable *table, size_t item_size, const void *key,
                                size_t key_size)
{
    HashProbe probe = hash_probe((uint32_t)hash_bytes(key, key_size));
    uint32_t id;
    while ((id = hash_index_next(&table->index, &probe)) != NO_ID)
        if (memcmp(table->items + id * item_size, key, key_size) == 0)
            break;
    return id;
}

MUST_CHECK INLINED Error *any_table_intern(AnyTable *table, size_t item_size, const void *key,
                                           size_t key_size, uint32_t *id)
{
    uint32_t found = any_table_find(table, item_size, key, key_size);
    if (found != NO_ID) {
        *id = found;
        return NULL;
    }
    TRY(vector_reserve_items(&table->items, &table->capacity, table->count + 1, item_size));
    TRY(hash_index_add(&table->index, (uint32_t)hash_bytes(key, key_size), (uint32_t)table->count));
    char *item = table->items + table->count * item_size;
    memcpy(item, key, key_size);
    memset(item + key_size, 0, item_size - key_size);
    *id = (uint32_t)table->count++;
    return NULL;
}

INLINED bool any_table_take(AnyTable *table, size_t item_size, const void *key, size_t key_size,
                            void *taken)
{
    uint32_t id = any_table_find(table, item_size, key, key_size);
    if (id == NO_ID)
        return false;
    char *gap = table->items + id * item_size;
    hash_index_remove(&table->index, (uint32_t)hash_bytes(key, key_size), id);
    if (taken)
        memcpy(taken, gap, item_size);
    uint32_t last = (uint32_t)--table->count;
    if (id != last) {
        memcpy(gap, table->items + last * item_size, item_size);
        hash_index_renumber(&table->index, (uint32_t)hash_bytes(gap, key_size), last, id);
    }
    return true;
}
