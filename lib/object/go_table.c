#include "object/go_table.h"

#include "base/cursor.h"
#include "object/bodies.h"
#include "object/internal.h"

static const uint32_t MAGIC_1_18 = 0xfffffff0, MAGIC_1_20 = 0xfffffff1;

enum {
    WORD = 8,
    // Words of the runtime's moduledata, which alone knows where two of the table's parts lie.
    MODULE_TEXT = 22,
    MODULE_FUNCTION_DATA_1_18 = 38,
    MODULE_FUNCTION_DATA_1_20 = 40,
    INLINE_STEPS_INDEX = 2,
    INLINE_TREE_INDEX = 3,
};

static Cursor cursor_at(Bytes bytes, uint64_t offset)
{
    Cursor cursor = cursor_over(bytes);
    cursor_bytes(&cursor, offset);
    return cursor;
}

static Bytes bytes_from(Bytes bytes, uint64_t offset)
{
    Cursor cursor = cursor_at(bytes, offset);
    return cursor_bytes(&cursor, cursor_left(&cursor));
}

static const char *text_at(Bytes bytes, uint64_t offset)
{
    Cursor cursor = cursor_at(bytes, offset);
    return cursor_string(&cursor);
}

static bool read_header(Bytes bytes, GoTable *table)
{
    Cursor header = cursor_over(bytes);
    uint32_t magic = cursor_u32(&header), sizes = cursor_u32(&header);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || (sizes & 0xff00ffff) != WORD << 24)
        return false;
    *table = (GoTable){magic == MAGIC_1_20, (uint8_t)(sizes >> 16),
                       .function_count = cursor_u64(&header)};
    cursor_u64(&header); // the number of files
    table->text = cursor_u64(&header);
    Bytes *parts[] = {&table->names, &table->units, &table->files, &table->steps,
                      &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = bytes_from(bytes, cursor_u64(&header));
    return table->function_count && table->function_count < table->functions.size / WORD;
}

// An outside linker merges the table into another section of a position-independent program.
static uint64_t find_header(const ElfFile *file, GoTable *table)
{
    bool is_go = elf_file_bytes_of(file, ".go.buildinfo").size != 0;
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        bool is_own = strstr(section.name, ".gopclntab") != NULL;
        if (!is_own && !(is_go && strcmp(section.name, ".data.rel.ro") == 0))
            continue;
        Bytes bytes = elf_file_section_bytes(file, &section);
        for (size_t at = 0; at < (is_own ? 1 : bytes.size); at += WORD)
            if (read_header(bytes_from(bytes, at), table))
                return section.header.sh_addr + at;
    }
    return 0;
}

// Where the loader fills a pointer in, some linkers leave zero in the file, and gold a wrong value.
static uint64_t read_pointer(const Object *object, uint64_t address)
{
    Cursor word = cursor_over(elf_file_loaded_bytes(object->binary, address));
    uint64_t relocated = object_slot(object, address).address;
    return relocated ? relocated : cursor_u64(&word);
}

// The moduledata starts with a pointer to the table, and then one to its names.
static uint64_t find_module(const Object *object, const GoTable *table, uint64_t header)
{
    const ElfFile *file = object->binary;
    uint64_t names =
        header + (uint64_t)(table->names.data - elf_file_loaded_bytes(file, header).data);
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        bool is_relocation = section.header.sh_type == SHT_RELA;
        if (!is_relocation && !(section.header.sh_flags & SHF_WRITE))
            continue;
        for (Cursor words = cursor_over(elf_file_section_bytes(file, &section));
             cursor_left(&words);) {
            uint64_t place =
                is_relocation ? cursor_u64(&words) : section.header.sh_addr + words.offset;
            if (is_relocation)
                cursor_u64(&words); // its type
            if (cursor_u64(&words) == header && read_pointer(object, place + WORD) == names)
                return place;
        }
    }
    return 0;
}

Error *object_go_table(Object *object, const GoTable **result)
{
    GoTable table;
    uint64_t header =
        object->binary && !object->go_sought ? find_header(object->binary, &table) : 0;
    object->go_sought = true;
    uint64_t module = header ? find_module(object, &table, header) : 0;
    if (module) {
        uint64_t data =
            table.has_start_lines ? MODULE_FUNCTION_DATA_1_20 : MODULE_FUNCTION_DATA_1_18;
        table.text = read_pointer(object, module + (uint64_t)MODULE_TEXT * WORD);
        table.function_data =
            elf_file_loaded_bytes(object->binary, read_pointer(object, module + data * WORD));
    }
    if (header && table.text) {
        TRY(ALLOCATE(&object->go, 1));
        *object->go = table;
    }
    *result = object->go;
    return NULL;
}

static uint32_t index_entry(const GoTable *table, uint64_t index, size_t field)
{
    Cursor entry = cursor_at(table->functions, index * WORD + field * sizeof(uint32_t));
    return cursor_u32(&entry);
}

// One of `count` offsets; 0 or all ones, as `absent`, mean that there is none.
static uint32_t pick(Cursor *record, uint32_t count, uint32_t index, uint32_t absent)
{
    Cursor offsets = cursor_at(cursor_bytes(record, (uint64_t)count * sizeof(uint32_t)),
                               (uint64_t)index * sizeof(uint32_t));
    uint32_t offset = cursor_u32(&offsets);
    return offsets.failed ? absent : offset;
}

static bool find_function(const GoTable *table, uint64_t address, GoFunction *function)
{
    uint64_t offset = address - table->text, low = 0, high = table->function_count;
    if (offset < index_entry(table, 0, 0) || offset >= index_entry(table, high, 0))
        return false;
    while (high - low > 1)
        *(index_entry(table, (low + high) / 2, 0) <= offset ? &low : &high) = (low + high) / 2;
    Cursor record = cursor_at(table->functions, index_entry(table, low, 1));
    *function = (GoFunction){.entry = table->text + cursor_u32(&record)};
    function->name = text_at(table->names, cursor_u32(&record));
    cursor_u64(&record); // its arguments' size, and where it runs deferred calls
    function->frame_sizes = cursor_u32(&record);
    function->file_steps = cursor_u32(&record);
    function->line_steps = cursor_u32(&record);
    uint32_t step_tables = cursor_u32(&record);
    function->unit = cursor_u32(&record);
    function->start_line = table->has_start_lines ? cursor_u32(&record) : 0;
    uint32_t tail = cursor_u32(&record); // an id, the flags, padding, and a count
    function->flags = (uint8_t)(tail >> 8);
    function->inline_steps = pick(&record, step_tables, INLINE_STEPS_INDEX, 0);
    function->inline_tree = pick(&record, tail >> 24, INLINE_TREE_INDEX, UINT32_MAX);
    // C code that Go's own linker took in is listed too, with nothing known of it.
    return !record.failed && *function->name && function->frame_sizes;
}

bool go_find_function(const GoTable *table, uint64_t address, GoFunction *function)
{
    // Before Go 1.21, a goroutine that has left its stack seems to return to the very start of this
    // function, so the byte before, where a call would be, stands for it.
    if (find_function(table, address + 1, function) && function->entry == address + 1 &&
        strcmp(function->name, "runtime.systemstack_switch") == 0)
        return true;
    return find_function(table, address, function);
}

// A value that changes in steps along a function: pairs of its change and the bytes that it holds
// for.
static int32_t value_at(const GoTable *table, const GoFunction *function, uint32_t offset,
                        uint64_t address)
{
    Cursor steps = cursor_at(table->steps, offset);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->entry; offset;) {
        int64_t change = cursor_signed(&steps);
        if (steps.failed || (!change && end != function->entry))
            break;
        value += (uint32_t)change;
        end += cursor_varint(&steps) * table->quantum;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

int32_t go_frame_size(const GoTable *table, const GoFunction *function, uint64_t address)
{
    return value_at(table, function, function->frame_sizes, address);
}

GoFrame go_frame_at(const GoTable *table, const GoFunction *function, uint64_t address)
{
    GoFrame frame = {function->name, "", .start_line = function->start_line};
    int32_t file = value_at(table, function, function->file_steps, address);
    int32_t line = value_at(table, function, function->line_steps, address);
    Cursor unit =
        cursor_at(table->units, ((uint64_t)function->unit + (uint32_t)file) * sizeof(uint32_t));
    uint32_t file_name = cursor_u32(&unit);
    if (!unit.failed && line > 0) {
        frame.file = text_at(table->files, file_name);
        frame.line = (uint32_t)line;
    }
    int32_t index = value_at(table, function, function->inline_steps, address);
    if (index < 0 || function->inline_tree == UINT32_MAX)
        return frame;
    size_t size = table->has_start_lines ? 16 : 20, name_at = table->has_start_lines ? 4 : 12;
    Cursor call =
        cursor_at(table->function_data, function->inline_tree + (uint64_t)index * size + name_at);
    const char *name = text_at(table->names, cursor_u32(&call));
    uint64_t call_site = function->entry + cursor_u32(&call);
    uint32_t start_line = table->has_start_lines ? cursor_u32(&call) : 0;
    return call.failed || !*name ? frame
                                 : (GoFrame){name, frame.file, frame.line, start_line, call_site};
}
