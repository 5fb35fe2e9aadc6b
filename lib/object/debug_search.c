#include "object/debug_search.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/deflate.h"
#include "base/file.h"
#include "object/debug_sections.h"
#include "object/fetch.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

typedef struct {
    const ObjectSearch *places;
    const ElfFile *excluded; // the file whose debug file is sought
    BuildId build_id;
    bool has_checksum;
    uint32_t checksum;
    ElfFile *found;
    char *rejected;
    Error *error;
} Search;

static bool is_wanted(const Search *search, const ElfFile *file)
{
    if (search->build_id.size)
        return build_id_equal(&search->build_id, &file->build_id);
    return search->has_checksum && deflate_crc32(file->bytes) == search->checksum;
}

// A stripped copy of the program has the right build ID too, and must not end the search.
static bool has_more_to_tell(const ElfFile *file)
{
    return debug_sections_has(file, "info") || debug_sections_has(file, "str") ||
           debug_sections_has(file, "frame") || elf_file_bytes_of(file, ".symtab").size;
}

static Error *reject(Search *search, const char *path, const char *reason)
{
    if (search->rejected)
        return NULL;
    return memory_format(&search->rejected, "the debug file %s is %s; get the one that matches",
                         path, reason);
}

static Error *consider(Search *search, const char *path)
{
    SCOPED(elf_file_release) ElfFile *file = NULL;
    Error *error = elf_file_open(path, &file);
    bool is_not_elf = error && error_code(error) == ENOEXEC;
    TRY(error_tolerate(error));
    if (is_not_elf || (file && elf_file_is_damaged(file)))
        return reject(search, path, "damaged");
    if (file && !is_wanted(search, file))
        return reject(search, path, "of another build");
    if (file && (!search->excluded || has_more_to_tell(file)))
        search->found = TAKE(file);
    return NULL;
}

PRINTF_LIKE(2) static void try_path(Search *search, const char *format, ...)
{
    if (search->found || search->error)
        return;
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX || (search->excluded && strcmp(path, search->excluded->path) == 0))
        return;
    search->error = consider(search, path);
}

// The user's folders, then the system's; false after the last.
static bool debug_dir(const ObjectSearch *places, size_t index, char dir[PATH_MAX])
{
    size_t own = places->debug_dirs.count;
    if (index < own)
        snprintf(dir, PATH_MAX, "%s", places->debug_dirs.items[index]);
    else
        snprintf(dir, PATH_MAX, "%s" SYSTEM_DEBUG_DIR,
                 index == own && places->sysroot ? places->sysroot : "");
    return index <= own + (places->sysroot != NULL);
}

static void try_build_id(Search *search)
{
    BuildIdText id = build_id_text(&search->build_id);
    char dir[PATH_MAX];
    for (size_t i = 0; search->build_id.size && debug_dir(search->places, i, dir); i++)
        try_path(search, "%s/.build-id/%.2s/%s.debug", dir, id.text, id.text + 2);
}

static void try_servers(Search *search, const char *name)
{
    AUTO_FREE char *path = search->found ? NULL
                                         : fetcher_fetch(search->places->fetcher, FETCH_DEBUG_FILE,
                                                         &search->build_id, name);
    if (path)
        try_path(search, "%s", path);
}

static int folder_length(const char *path)
{
    return (int)(path_base_name(path) - path);
}

// `beside` is the path of the file that gave the name.
static void try_link(Search *search, const char *beside, const char *name)
{
    try_path(search, "%.*s%s", folder_length(beside), beside, name);
    try_path(search, "%.*s.debug/%s", folder_length(beside), beside, name);
}

static void try_in_debug_dirs(Search *search, const char *recorded_path, const char *name,
                              const char *suffix)
{
    char dir[PATH_MAX];
    for (size_t i = 0; debug_dir(search->places, i, dir); i++) {
        try_path(search, "%s%.*s%s%s", dir, folder_length(recorded_path), recorded_path, name,
                 suffix);
        try_path(search, "%s/%s%s", dir, name, suffix);
    }
}

Error *debug_search_separate(Object *object)
{
    const char *path = object->identity.path;
    Search search = {object->search, object->binary, object->identity.build_id};
    try_build_id(&search);

    Cursor link = cursor_over(object->binary ? elf_file_bytes_of(object->binary, ".gnu_debuglink")
                                             : (Bytes){0});
    const char *name = cursor_string(&link);
    cursor_bytes(&link, -link.offset & 3);
    search.checksum = cursor_u32(&link);
    search.has_checksum = !link.failed;
    if (object->binary && search.has_checksum) {
        try_link(&search, object->binary->path, name);
        try_link(&search, path, name);
        try_in_debug_dirs(&search, path, name, "");
    }
    // A debug file or an unstripped copy, simply dropped into one of the folders.
    if (search.build_id.size) {
        try_in_debug_dirs(&search, path, path_base_name(path), ".debug");
        try_in_debug_dirs(&search, path, path_base_name(path), "");
    }
    if (!object->identity.image.size && *path == '/')
        try_servers(&search, path_base_name(path));
    object->debug = search.found;
    object->rejected_debug = search.rejected;
    return search.error;
}

Error *debug_search_shared(const Object *object, const ElfFile *file, ElfFile **shared)
{
    Cursor link = cursor_over(elf_file_bytes_of(file, ".gnu_debugaltlink"));
    const char *name = cursor_string(&link);
    Search search = {object->search, file, build_id_from(cursor_bytes(&link, cursor_left(&link)))};
    try_build_id(&search);
    if (*name == '/') {
        try_path(&search, "%s%s", object->search->sysroot ? object->search->sysroot : "", name);
        try_path(&search, "%s", name);
    } else if (*name) {
        // The name is relative to the real file, and .build-id folders hold links.
        char real_path[PATH_MAX];
        try_link(&search, realpath(file->path, real_path) ?: file->path, name);
        try_link(&search, object->identity.path, name);
    }
    const char *below = strncmp(name, SYSTEM_DEBUG_DIR "/", sizeof SYSTEM_DEBUG_DIR) == 0
                            ? name + strlen(SYSTEM_DEBUG_DIR)
                            : "/";
    if (*name)
        try_in_debug_dirs(&search, below, path_base_name(name), "");
    try_servers(&search, path_base_name(name));
    free(search.rejected);
    *shared = search.found;
    return search.error;
}
