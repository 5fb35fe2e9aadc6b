#include "base/table.h"

void table_free(void *table)
{
    AnyTable *any = table;
    hash_index_free(&any->index);
    vector_free(any);
}
