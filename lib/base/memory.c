#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Error *memory_allocate(void *pointer, size_t count, size_t item_size)
{
    void *block = calloc(count ? count : 1, item_size);
    memcpy(pointer, &block, sizeof block);
    return block ? NULL : error_no_memory();
}

Error *memory_allocate_ids(size_t count, uint32_t **ids)
{
    *ids = reallocarray(NULL, count ? count : 1, sizeof **ids);
    if (!*ids)
        return error_no_memory();
    memset(*ids, 0xff, count * sizeof **ids);
    return NULL;
}

Error *memory_format(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return NULL;
    *text = NULL;
    return error_no_memory();
}

void memory_release(void *pointer)
{
    void *block;
    memcpy(&block, pointer, sizeof block);
    free(block);
}
