#include "capture/kallsyms.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum { SLICE_SIZE = 256 << 10, LONGEST_FUNCTION = 256 << 10 };

void kallsyms_free(Kallsyms *table)
{
    if (table->is_open)
        file_close(&table->fd);
    vector_free(&table->pending);
    vector_free(&table->symbols);
    arena_free(&table->names);
}

// "ffffffff81000000 T name", with "\t[module]" after some.
static Error *add_line(Kallsyms *table, char *line)
{
    char *rest;
    KernelSymbol symbol = {.start = strtoull(line, &rest, 16)};
    if (!symbol.start || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return NULL;
    const char *name = rest + 3;
    size_t length = strcspn(name, "\t\r");
    bool is_code = strchr("tTwW", rest[1]) && strcmp(name, "_etext") != 0;
    // Padding before a function, and runs of data, need no entries.
    if (strncmp(name, "__pfx_", 6) == 0 ||
        (!is_code && table->symbols.count && !vector_last(&table->symbols)->name))
        return NULL;
    if (is_code && !(symbol.name = arena_copy(&table->names, name, length)))
        return error_no_memory();
    return vector_push(&table->symbols, symbol);
}

// Of several names for one address, the plainest comes last, where a search lands.
static int by_start(const void *left, const void *right)
{
    const KernelSymbol *a = left, *b = right;
    if (a->start != b->start || !a->name || !b->name)
        return a->start != b->start ? COMPARE(a->start, b->start) : !b->name - !a->name;
    return COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
}

static Error *add_lines(Kallsyms *table)
{
    char *line = table->pending.items, *end = line + table->pending.count;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
        *newline = '\0';
        TRY(add_line(table, line));
    }
    table->pending.count = (size_t)(end - line);
    memmove(table->pending.items, line, table->pending.count);
    return NULL;
}

Error *kallsyms_read_some(Kallsyms *table, const char *path)
{
    if (!table->is_open)
        table->fd = open(path, O_RDONLY | O_CLOEXEC);
    table->is_open = true;
    size_t goal = table->pending.count + SLICE_SIZE;
    TRY(vector_reserve(&table->pending, goal));
    while (table->pending.count < goal && !table->is_read) {
        ssize_t size = read(table->fd, table->pending.items + table->pending.count,
                            goal - table->pending.count);
        table->is_read = size <= 0;
        table->pending.count += size > 0 ? (size_t)size : 0;
    }
    if (table->is_read)
        TRY(vector_push(&table->pending, '\n'));
    TRY(add_lines(table));
    if (table->is_read)
        vector_sort(&table->symbols, by_start);
    return NULL;
}

const KernelSymbol *kallsyms_find(const Kallsyms *table, uint64_t address, uint64_t *size)
{
    size_t before = vector_count_up_to(&table->symbols, start, address);
    if (!before)
        return NULL;
    const KernelSymbol *symbol = &table->symbols.items[before - 1];
    *size = before < table->symbols.count ? symbol[1].start - symbol->start : LONGEST_FUNCTION;
    *size = SMALLER(*size, LONGEST_FUNCTION);
    return symbol->name && address - symbol->start < *size ? symbol : NULL;
}
