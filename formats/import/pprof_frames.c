#include "formats/import/pprof_frames.h"

#include <inttypes.h>

#include "base/file.h"
#include "naming/address_book.h"
#include "naming/listed_file.h"

typedef struct {
    uint32_t module;
    StringId name;
} NameKey;

typedef struct {
    PprofMessage *message;
    Import *import;
    Profile *profile;
    AddressBook book;
    VECTOR(BookMapping) files; // by mapping
    uint32_t *modules;         // by mapping: the profile's, or NO_ID
    uint32_t *places;          // by location, or NO_ID
    TABLE(struct {
        uint32_t module_and_index[2];
        uint32_t id;
        bool is_known;
    }) functions;
    TABLE(struct {
        NameKey key;
        uint32_t id;
    }) first_of_name;
} Maker;

void pprof_frames_free(PprofFrames *made)
{
    free(TAKE(made->spans));
    vector_free(&made->frames);
}

static void maker_free(Maker *maker)
{
    address_book_free(&maker->book);
    vector_free(&maker->files);
    free(maker->modules);
    free(maker->places);
    table_free(&maker->functions);
    table_free(&maker->first_of_name);
}

static ModuleKind kind_of(const BookMapping *file, bool is_first)
{
    ModuleKind kind = listed_file_kind(file->path, file->start >> 63);
    return kind == MODULE_PROGRAM && !is_first ? MODULE_LIBRARY : kind;
}

static Error *add_files(Maker *maker)
{
    VECTOR_EACH (mapping, &maker->message->mappings) {
        StringId path, build_id;
        TRY(pprof_string(maker->message, mapping->file, &path));
        TRY(pprof_string(maker->message, mapping->build_id, &build_id));
        TRY(vector_push(&maker->files,
                        (BookMapping){mapping->start, mapping->limit, mapping->file_offset,
                                      profile_text(maker->profile, path),
                                      build_id_parse(profile_text(maker->profile, build_id))}));
    }
    return NULL;
}

// For the machine code of functions that the file names itself.
static Error *identify(const Maker *maker, const BookMapping *file, Module *module)
{
    ObjectIdentity identity = {file->path, file->build_id};
    if (!file->build_id.size) {
        SCOPED(object_release) Object *object = NULL;
        bool is_in_doubt;
        ListedFile listed = {file->path, .listed_unix_ns = maker->import->written_ns};
        TRY(error_tolerate(listed_file_open(&listed, maker->book.search, &object, &is_in_doubt)));
        if (!object || !listed.listed_unix_ns)
            return NULL;
        identity = *object_identity(object);
        identity.path = file->path;
    }
    module->identity = arena_copy(&maker->profile->arena, &identity, sizeof identity);
    return module->identity ? NULL : error_no_memory();
}

static Error *find_module(Maker *maker, uint32_t mapping, uint32_t *id)
{
    const BookMapping *file = mapping == NO_ID ? NULL : &maker->files.items[mapping];
    *id = MODULE_ID_NONE;
    if (!file || !*file->path)
        return NULL;
    if (maker->modules[mapping] == NO_ID) {
        Strings *strings = &maker->profile->strings;
        Module module = {kind_of(file, mapping == 0), .start = file->start, file->limit,
                         file->file_offset};
        TRY(strings_add(strings, file->path, &module.path));
        TRY(strings_add(strings, build_id_text(&file->build_id).text, &module.build_id));
        if (maker->import->options->with_code && module.kind <= MODULE_LIBRARY &&
            file->start < file->limit)
            TRY(identify(maker, file, &module));
        TRY(import_add_module(maker->import, module, &maker->modules[mapping]));
    }
    *id = maker->modules[mapping];
    return NULL;
}

static uint32_t mapping_of(const Maker *maker, const PprofLocation *location)
{
    return pprof_find(&maker->message->mappings, location->mapping);
}

// Checks the lines, and leaves in each the index of its function in place of the id. A location
// where no line has a name is left with none.
static Error *link_lines(PprofMessage *message, PprofLocation *location)
{
    bool has_name = false;
    for (uint32_t i = 0; i < location->lines.count; i++) {
        PprofLine *line = &message->lines.items[location->lines.first + i];
        uint32_t index = pprof_find(&message->functions, line->function);
        if (index == NO_ID)
            return pprof_fault(message, location->at,
                               "a location is in function %" PRIu64 ", which is not there",
                               line->function);
        line->function = index;
        const PprofFunction *function = &message->functions.items[index];
        has_name |= message->strings.items[function->name].size ||
                    message->strings.items[function->symbol].size;
    }
    location->lines.count *= has_name;
    return NULL;
}

static Error *name_bare_locations(Maker *maker)
{
    PprofMessage *message = maker->message;
    VECTOR_EACH (location, &message->locations) {
        TRY(link_lines(message, location));
        uint32_t mapping = mapping_of(maker, location);
        if (location->lines.count || mapping == NO_ID)
            continue;
        const BookMapping *file = &maker->files.items[mapping];
        if (*file->path && *file->path != '[' && location->address >= file->start &&
            location->address < file->limit)
            TRY(address_book_place_in(&maker->book, file, location->address,
                                      &maker->places[location - message->locations.items]));
    }
    TRY(address_book_name(&maker->book));
    return import_adopt_modules(maker->import);
}

static uint32_t line_number(uint64_t number)
{
    return number <= INT32_MAX ? (uint32_t)number : 0;
}

// Undoes what export-pprof does to a name: "f (a.c:3)" is a label, and "libz.so+0x40" no name.
static Error *recognise_own_name(Profile *profile, ImportedFunction *named)
{
    const char *name = profile_text(profile, named->name);
    const char *module = profile_text(profile, profile->modules.items[named->module].name);
    size_t length = strlen(name);
    named->unnamed = *module && strncmp(name, module, strlen(module)) == 0 &&
                     strncmp(name + strlen(module), "+0x", strlen("+0x")) == 0;
    if (!named->line || !length || name[length - 1] != ')')
        return NULL;
    AUTO_FREE char *place = NULL;
    TRY(memory_format(&place, " (%s:%u)", path_base_name(profile_text(profile, named->file)),
                      named->line));
    if (length <= strlen(place) || strcmp(name + length - strlen(place), place) != 0)
        return NULL;
    return strings_add_sized(&profile->strings, name, length - strlen(place), &named->name);
}

// pprof has a function for each file that one has code from, and only the entry for the file that
// declares it has a first line. So one without that joins an earlier one of its name.
static Error *add_function(Maker *maker, uint32_t module, const PprofFunction *source, uint32_t *id)
{
    Profile *profile = maker->profile;
    ImportedFunction named = {.module = module, .line = line_number(source->start_line)};
    StringId symbol;
    TRY(pprof_string(maker->message, source->name, &named.name));
    TRY(pprof_string(maker->message, source->symbol, &symbol));
    TRY(pprof_string(maker->message, source->file, &named.file));
    named.name = named.name ? named.name : symbol;
    if (!named.name)
        TRY(strings_add(&profile->strings, UNKNOWN_NAME, &named.name));
    size_t known = maker->first_of_name.count;
    uint32_t first;
    TRY(table_intern(&maker->first_of_name, &((NameKey){module, named.name}), &first));
    *id = maker->first_of_name.items[first].id;
    if (first < known && !named.line)
        return NULL;
    TRY(recognise_own_name(profile, &named));
    named.keeps_suffix = true;
    TRY(import_add_function(maker->import, &named, id));
    Function *function = &profile->functions.items[*id];
    if (!function->symbol && symbol != function->name)
        function->symbol = symbol;
    if (first == known)
        maker->first_of_name.items[first].id = *id;
    return NULL;
}

static Error *find_function(Maker *maker, uint32_t module, uint64_t index, uint32_t *id)
{
    uint32_t key[2] = {module, (uint32_t)index};
    typeof(maker->functions.items) entry;
    TRY(table_put(&maker->functions, &key, &entry));
    if (!entry->is_known)
        TRY(add_function(maker, module, &maker->message->functions.items[index], &entry->id));
    entry->is_known = true;
    *id = entry->id;
    return NULL;
}

static Error *add_declared_functions(Maker *maker, const PprofLocation *location)
{
    const PprofMessage *message = maker->message;
    for (uint32_t i = 0, module, id; i < location->lines.count; i++) {
        uint64_t index = message->lines.items[location->lines.first + i].function;
        if (!message->functions.items[index].start_line)
            continue;
        TRY(find_module(maker, mapping_of(maker, location), &module));
        TRY(find_function(maker, module, index, &id));
    }
    return NULL;
}

static Error *append_unnamed(Maker *maker, uint32_t module, uint64_t offset, IdVector *frames)
{
    Profile *profile = maker->profile;
    ImportedFunction function = {.module = module, .unnamed = true};
    TRY(strings_add_format(&profile->strings, &function.name, "%s%s0x%" PRIx64,
                           profile_text(profile, profile->modules.items[module].name),
                           module == MODULE_ID_NONE ? "" : "+", offset));
    Frame frame = {offset};
    TRY(import_add_function(maker->import, &function, &frame.function));
    uint32_t id;
    TRY(table_intern(&profile->frames, &frame, &id));
    return vector_push(frames, id);
}

static Error *append_frames(Maker *maker, const PprofLocation *location, IdVector *frames)
{
    PprofMessage *message = maker->message;
    uint32_t place = maker->places[location - message->locations.items];
    if (place != NO_ID) {
        uint32_t count;
        const uint32_t *named = address_book_frames(&maker->book, place, &count);
        for (uint32_t i = 0; i < count; i++)
            TRY(vector_push(frames, named[i]));
        return NULL;
    }
    uint32_t mapping = mapping_of(maker, location), module;
    TRY(find_module(maker, mapping, &module));
    uint64_t offset = location->address;
    if (module != MODULE_ID_NONE)
        offset +=
            message->mappings.items[mapping].file_offset - message->mappings.items[mapping].start;
    if (!location->lines.count)
        return append_unnamed(maker, module, offset, frames);
    for (uint32_t i = location->lines.count, id; i--;) {
        const PprofLine *line = &message->lines.items[location->lines.first + i];
        Frame frame = {offset, .line = line_number(line->number),
                       .inlined = i + 1 < location->lines.count};
        TRY(find_function(maker, module, line->function, &frame.function));
        TRY(pprof_string(message, message->functions.items[line->function].file, &frame.file));
        TRY(table_intern(&maker->profile->frames, &frame, &id));
        TRY(vector_push(frames, id));
    }
    return NULL;
}

Error *pprof_frames_make(PprofFrames *made, PprofMessage *message)
{
    Import *import = message->import;
    SCOPED(maker_free) Maker maker = {message, import, import->profile};
    maker.book = (AddressBook){import->profile, import->options->search,
                               import->options->with_lines, import->written_ns};
    TRY(memory_allocate_ids(message->mappings.count, &maker.modules));
    TRY(memory_allocate_ids(message->locations.count, &maker.places));
    TRY(ALLOCATE(&made->spans, message->locations.count));
    TRY(add_files(&maker));
    TRY(name_bare_locations(&maker));
    VECTOR_EACH (location, &message->locations)
        TRY(add_declared_functions(&maker, location));
    for (size_t i = 0; i < message->locations.count; i++) {
        uint32_t first = (uint32_t)made->frames.count;
        TRY(append_frames(&maker, &message->locations.items[i], &made->frames));
        made->spans[i] = (FrameSpan){first, (uint32_t)made->frames.count - first};
    }
    return NULL;
}
