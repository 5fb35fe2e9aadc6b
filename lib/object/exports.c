#include "object/exports.h"

#include "object/internal.h"

static bool find_export(const Object *object, const char *symbol, Elf64_Sym *entry)
{
    if (!object->binary)
        return false;
    Bytes table = elf_file_bytes_of(object->binary, ".dynsym");
    Bytes names = elf_file_bytes_of(object->binary, ".dynstr");
    size_t size = strlen(symbol) + 1;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= table.size; at += sizeof(Elf64_Sym)) {
        memcpy(entry, table.data + at, sizeof *entry);
        if (entry->st_shndx != SHN_UNDEF && entry->st_name + size <= names.size &&
            names.data[entry->st_name] == (uint8_t)*symbol &&
            memcmp(names.data + entry->st_name, symbol, size) == 0)
            return true;
    }
    return false;
}

bool object_exports(const Object *object, const char *symbol)
{
    return find_export(object, symbol, &(Elf64_Sym){0});
}

uint64_t object_exported_function(const Object *object, const char *symbol)
{
    Elf64_Sym entry;
    return find_export(object, symbol, &entry) && ELF64_ST_TYPE(entry.st_info) == STT_FUNC
               ? entry.st_value
               : 0;
}
