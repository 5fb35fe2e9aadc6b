#include "object/internal.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/table.h"
#include "object/symbols.h"

// libdw splits .eh_frame into entries, but leaves their addresses encoded.

typedef struct {
    Dwarf_Off offset;
    uint8_t encoding; // of the addresses in the entries that refer to it
} Cie;

static uint64_t read_encoded(Cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata2:
        return cursor_fixed(cursor, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_fixed(cursor, 2);
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static uint8_t address_encoding(const Dwarf_CIE *cie)
{
    Cursor data = cursor_over((Bytes){cie->augmentation_data, cie->augmentation_data_size});
    for (const char *letter = cie->augmentation; *cie->augmentation == 'z' && *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&data);
        if (*letter == 'P')
            read_encoded(&data, cursor_u8(&data));
        else if (*letter == 'L')
            cursor_u8(&data);
    }
    return DW_EH_PE_absptr;
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const Extent *)left)->start, ((const Extent *)right)->start);
}

static Error *read_extents(const ElfFile *file, Extents *extents)
{
    ElfSection section;
    Elf_Data *data = elf_file_find_section(file, ".eh_frame", &section)
                         ? elf_getdata(section.handle, NULL)
                         : NULL;
    AUTO_TABLE TABLE(Cie) cies = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;
         data && dwarf_next_cfi(file->header.e_ident, data, true, offset, &next, &entry) == 0;
         offset = next) {
        Cie *cie;
        if (dwarf_cfi_cie_p(&entry)) {
            TRY(table_put(&cies, &offset, &cie));
            cie->encoding = address_encoding(&entry.cie);
        } else if ((cie = table_find(&cies, &entry.fde.CIE_pointer))) {
            const uint8_t *at = entry.fde.start;
            Cursor fields = cursor_over((Bytes){at, (size_t)(entry.fde.end - at)});
            uint64_t start = read_encoded(&fields, cie->encoding);
            if ((cie->encoding & 0x70) == DW_EH_PE_pcrel)
                start += section.header.sh_addr + (uint64_t)(at - (const uint8_t *)data->d_buf);
            uint64_t size = read_encoded(&fields, cie->encoding);
            if (!fields.failed && size)
                TRY(vector_push(extents, (Extent){start, start + size}));
        }
    }
    vector_sort(extents, by_start);
    return NULL;
}

Error *object_read_extents(Object *object)
{
    if (!object->extents_read && object->binary)
        TRY(read_extents(object->binary, &object->extents));
    object->extents_read = true;
    return NULL;
}

Error *object_extent_at(Object *object, uint64_t address, ExtentMatch *match)
{
    TRY(object_read_extents(object));
    size_t before = vector_count_up_to(&object->extents, start, address);
    match->extent = before ? object->extents.items[before - 1] : (Extent){0};
    match->covered = address < match->extent.end;
    return NULL;
}

Error *object_read_starts(Object *object)
{
    if (!object->starts_read)
        TRY(symbols_list_starts(object, &object->starts, &object->starts_complete));
    object->starts_read = true;
    return NULL;
}

Error *object_function_floor(Object *object, uint64_t address, uint64_t *floor, bool *is_exact)
{
    TRY(object_read_starts(object));
    ExtentMatch match;
    TRY(object_extent_at(object, address, &match));
    size_t before = addresses_from(&object->starts, address + 1);
    uint64_t symbol = before ? object->starts.items[before - 1] : 0;
    uint64_t edge = match.covered ? match.extent.start : match.extent.end;
    *floor = LARGER(symbol, edge);
    *is_exact = object->starts_complete && symbol && symbol >= edge;
    return NULL;
}
