#include "object/kallsyms.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hash_index.h"
#include "base/units.h"
#include "object/cache.h"

enum { SLICE_SIZE = 256 << 10, LONGEST_FUNCTION = 256 << 10 };

// Several builds of dprof may share a cache, so a change to the entry's layout needs a new number.
enum { ENTRY_LAYOUT = 1 };

void kallsyms_free(Kallsyms *table)
{
    if (table->is_open)
        file_close(&table->fd);
    vector_free(&table->pending);
    vector_free(&table->symbols);
    buffer_free(&table->names);
    if (table->kept.data)
        munmap((void *)table->kept.data, table->kept.size);
    *table = (Kallsyms){0};
}

// "ffffffff81000000 T name", with "\t[module]" after some.
static Error *add_line(Kallsyms *table, char *line)
{
    char *rest;
    KernelSymbol symbol = {.start = strtoull(line, &rest, 16)};
    if (!symbol.start || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return NULL;
    const char *name = rest + 3;
    size_t length = strcspn(name, " \t\r");
    bool is_end = length == strlen("_etext") && strncmp(name, "_etext", length) == 0;
    bool is_code = strchr("tTwW", rest[1]) && !is_end;
    // Padding before a function, and runs of data, need no entries.
    if (strncmp(name, "__pfx_", 6) == 0 ||
        (!is_code && table->symbols.count && !vector_last(&table->symbols)->name))
        return NULL;
    if (is_code) {
        buffer_put(&table->names, "", 1); // ends the name before, and keeps this offset from 0
        symbol.name = (uint32_t)buffer_size(&table->names);
        symbol.is_fleeting = strstr(name + length, "[bpf]") || strstr(name + length, "[__builtin");
        buffer_put(&table->names, name, length);
        buffer_put(&table->names, "", 1);
        const char *owner = name + length + strspn(name + length, " \t");
        buffer_put(&table->names, owner, strcspn(owner, " \t\r"));
    }
    return vector_push(&table->symbols, symbol);
}

// Of several names for one address, the plainest comes last, where a search lands.
static int by_start(const void *left, const void *right, void *names)
{
    const KernelSymbol *a = left, *b = right;
    if (a->start != b->start || !a->name || !b->name)
        return a->start != b->start ? COMPARE(a->start, b->start) : !b->name - !a->name;
    return COMPARE(strspn((char *)names + b->name, "_"), strspn((char *)names + a->name, "_"));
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
        if (size < 0) // a part would pass for the whole, and be kept
            table->symbols.count = table->pending.count = 0;
        table->pending.count += size > 0 ? (size_t)size : 0;
    }
    if (table->is_read)
        TRY(vector_push(&table->pending, '\n'));
    TRY(add_lines(table));
    if (!table->is_read)
        return NULL;
    buffer_put(&table->names, "", 1);
    TRY(buffer_check(&table->names));
    vector_sort_with(&table->symbols, by_start, table->names.bytes.items);
    return NULL;
}

// It changes with the boot, and with the name or address of any loaded module.
static Error *entry_name(ShortText *name)
{
    SCOPED(buffer_free) Buffer contents = {0};
    TRY(file_read_all("/proc/sys/kernel/random/boot_id", &contents));
    uint64_t hash = hash_bytes(contents.bytes.items, buffer_size(&contents));
    buffer_clear(&contents);
    TRY(error_tolerate(file_read_all("/proc/modules", &contents)));
    char *rest = (char *)buffer_text(&contents);
    TRY(buffer_check(&contents));
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *address = strstr(line, " 0x");
        hash = hash_mix(hash, hash_bytes(line, strcspn(line, " ")));
        hash = hash_mix(hash, address ? strtoull(address, NULL, 16) : 0);
    }
    snprintf(name->text, sizeof name->text, "kallsyms-%d-%016" PRIx64, ENTRY_LAYOUT, hash);
    return NULL;
}

// The entry is the number of symbols, the symbols, and their names.
Error *kallsyms_keep(const Kallsyms *table)
{
    uint64_t count = table->symbols.count;
    Bytes parts[] = {{(const uint8_t *)&count, sizeof count},
                     {(const uint8_t *)table->symbols.items, count * sizeof(KernelSymbol)},
                     buffer_bytes(&table->names)};
    if (!count)
        return NULL;
    ShortText name;
    TRY(entry_name(&name));
    SCOPED(cache_draft_free) CacheDraft draft = CACHE_NO_DRAFT;
    TRY(cache_draft_begin(&draft, name.text, parts[1].size + parts[2].size));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        TRY(file_write_all(draft.file.fd, parts[i]));
    return cache_draft_commit(&draft);
}

Error *kallsyms_load_kept(Kallsyms *table)
{
    ShortText name;
    TRY(entry_name(&name));
    AUTO_FREE char *path = NULL;
    TRY(cache_find(name.text, &path));
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    const uint8_t *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_from_errno(errno, "%s", path);
    table->kept = (Bytes){bytes, (size_t)status.st_size};
    table->is_read = true;
    return NULL;
}

KernelFunction kallsyms_find(const Kallsyms *table, uint64_t address)
{
    const KernelSymbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    Cursor names = cursor_over(table->kept.data ? table->kept : buffer_bytes(&table->names));
    if (table->kept.data) {
        Bytes entries = cursor_bytes(&names, cursor_u64(&names) * sizeof *symbols);
        symbols = (const KernelSymbol *)entries.data;
        count = entries.size / sizeof *symbols;
    }
    size_t before =
        sorted_count_up_to(symbols, count, sizeof *symbols, offsetof(KernelSymbol, start), address);
    if (!before || !symbols)
        return (KernelFunction){0};
    const KernelSymbol *symbol = &symbols[before - 1];
    uint64_t size = before < count ? SMALLER(symbol[1].start - symbol->start, LONGEST_FUNCTION)
                                   : LONGEST_FUNCTION;
    cursor_bytes(&names, symbol->name);
    const char *name = cursor_string(&names), *owner = cursor_string(&names);
    bool may_be_stale = table->kept.data && symbol->is_fleeting;
    if (!symbol->name || !*name || address - symbol->start >= size || may_be_stale)
        return (KernelFunction){0};
    return (KernelFunction){name, owner, symbol->start, size};
}

void kallsyms_switch_to_kept(Kallsyms *table)
{
    Kallsyms kept = {0};
    error_free(kallsyms_load_kept(&kept));
    if (!kept.is_read)
        return;
    kallsyms_free(table);
    *table = kept;
}

void kallsyms_rest(const Kallsyms *table)
{
    if (table->kept.data)
        madvise((void *)table->kept.data, table->kept.size, MADV_DONTNEED);
}
