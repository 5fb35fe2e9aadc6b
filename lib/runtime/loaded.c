#include "runtime/loaded.h"

#include <sys/auxv.h>

typedef struct {
    LoadedVisitor *visit;
    void *context;
} Visit;

// glibc turns these into addresses where it can write to them; musl does not.
static void *pointer_in(const LoadedObject *object, const Elf64_Dyn *entry)
{
    return as_pointer(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->base ? object->base : 0));
}

static void read_dynamic(LoadedObject *object, const Elf64_Dyn *entry)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        void *pointer = pointer_in(object, entry);
        if (entry->d_tag == DT_SYMTAB)
            object->symbols = pointer;
        else if (entry->d_tag == DT_STRTAB)
            object->names = pointer;
        else if (entry->d_tag == DT_GNU_HASH)
            object->gnu_hash = pointer;
        else if (entry->d_tag == DT_HASH)
            object->old_hash = pointer;
        else if (entry->d_tag == DT_VERSYM)
            object->versions = pointer;
        else if (entry->d_tag == DT_RELA)
            object->data.items = pointer;
        else if (entry->d_tag == DT_RELASZ)
            object->data.count = entry->d_un.d_val / sizeof(Elf64_Rela);
        else if (entry->d_tag == DT_JMPREL)
            object->calls.items = pointer;
        else if (entry->d_tag == DT_PLTRELSZ)
            object->calls.count = entry->d_un.d_val / sizeof(Elf64_Rela);
    }
}

static int visit_one(struct dl_phdr_info *info, size_t size, void *context)
{
    const Visit *visit = context;
    LoadedObject object = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    for (size_t i = 0; i < object.segment_count; i++)
        if (object.segments[i].p_type == PT_DYNAMIC)
            read_dynamic(&object, as_pointer(object.base + object.segments[i].p_vaddr));
    return object.symbols && object.names && !visit->visit(&object, visit->context);
}

void loaded_visit(LoadedVisitor *visit, void *context)
{
    dl_iterate_phdr(visit_one, &(Visit){visit, context});
}

static int read_unload_count(struct dl_phdr_info *info, size_t size, void *count)
{
    *(uint64_t *)count = info->dlpi_subs;
    return 1;
}

uint64_t loaded_unload_count(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(read_unload_count, &count);
    return count;
}

static const Elf64_Phdr *segment_at(const LoadedObject *object, uint32_t type, uint64_t address)
{
    for (const Elf64_Phdr *at = object->segments; at < object->segments + object->segment_count;
         at++)
        if (at->p_type == type && address - object->base - at->p_vaddr < at->p_memsz)
            return at;
    return NULL;
}

bool loaded_holds(const LoadedObject *object, const void *address)
{
    return segment_at(object, PT_LOAD, (uint64_t)address) != NULL;
}

void loaded_bounds(const LoadedObject *object, uint64_t *low, uint64_t *high)
{
    *low = UINT64_MAX;
    *high = 0;
    for (const Elf64_Phdr *at = object->segments; at < object->segments + object->segment_count;
         at++) {
        uint64_t start = object->base + at->p_vaddr, end = start + at->p_memsz;
        *low = at->p_type == PT_LOAD && start < *low ? start : *low;
        *high = at->p_type == PT_LOAD && end > *high ? end : *high;
    }
}

// Not strcmp, which a sanitizer that is still starting up may have taken over.
static bool is_same_text(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

static bool defines(const LoadedObject *object, uint32_t index, const char *name)
{
    enum { OLD_VERSION = 0x8000 };
    const Elf64_Sym *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF &&
           !(object->versions && (object->versions[index] & OLD_VERSION)) &&
           is_same_text(object->names + symbol->st_name, name);
}

static Elf64_Sym *find_by_gnu_hash(const LoadedObject *object, const char *name)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    uint32_t bucket_count = object->gnu_hash[0], first = object->gnu_hash[1];
    const uint32_t *buckets = object->gnu_hash + 4 + 2 * (size_t)object->gnu_hash[2];
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t chained = buckets[bucket_count + index - first];
        if ((chained | 1) == (hash | 1) && defines(object, index, name))
            return &object->symbols[index];
        if (chained & 1)
            break;
    }
    return NULL;
}

Elf64_Sym *loaded_find(const LoadedObject *object, const char *name)
{
    if (object->gnu_hash)
        return find_by_gnu_hash(object, name);
    for (uint32_t index = 1; object->old_hash && index < object->old_hash[1]; index++)
        if (defines(object, index, name))
            return &object->symbols[index];
    return NULL;
}

void loaded_write(const LoadedObject *object, void *place, uint64_t value)
{
    uint64_t page_size = getauxval(AT_PAGESZ), page = (uint64_t)place & ~(page_size - 1);
    const Elf64_Phdr *segment = segment_at(object, PT_LOAD, (uint64_t)place);
    if (!segment)
        return;
    // The loader protects only those pages whose last byte is in the read-only stretch.
    bool is_writable =
        (segment->p_flags & PF_W) && !segment_at(object, PT_GNU_RELRO, page + page_size - 1);
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (!is_writable && system_call(SYS_mprotect, page, page_size, protection | PROT_WRITE) != 0)
        return;
    __atomic_store_n((uint64_t *)place, value, __ATOMIC_RELAXED);
    if (!is_writable)
        system_call(SYS_mprotect, page, page_size, protection);
}
