#include "base/table.h"

void table_free(void *table)
{
    AnyTable *any = table;
    hash_index_free(&any->index);
    vector_free(any);
}

Error *any_table_append(AnyTable *table, size_t item_size, const void *key, size_t key_size,
                        uint32_t *id)
{
    TRY(vector_reserve_items(&table->items, &table->capacity, table->count + 1, item_size));
    TRY(hash_index_add(&table->index, (uint32_t)hash_bytes(key, key_size), (uint32_t)table->count));
    char *item = table->items + table->count * item_size;
    memcpy(item, key, key_size);
    memset(item + key_size, 0, item_size - key_size);
    *id = (uint32_t)table->count++;
    return NULL;
}

void any_table_remove(AnyTable *table, size_t item_size, const void *key, size_t key_size)
{
    uint32_t id = any_table_find(table, item_size, key, key_size);
    if (id == NO_ID)
        return;
    hash_index_remove(&table->index, (uint32_t)hash_bytes(key, key_size), id);
    uint32_t last = (uint32_t)--table->count;
    if (id == last)
        return;
    char *moved = memcpy(table->items + id * item_size, table->items + last * item_size, item_size);
    hash_index_renumber(&table->index, (uint32_t)hash_bytes(moved, key_size), last, id);
}
