#include "annotate/sources.h"

#include "annotate/rows.h"
#include "object/source_search.h"

enum { LONGEST_LINE = 2000, TAB_WIDTH = 8, MOST_MISSING_NAMED = 2 };

void sources_free(Sources *sources)
{
    VECTOR_EACH (file, &sources->files) {
        buffer_free(&file->contents);
        vector_free(&file->line_starts);
    }
    table_free(&sources->files);
}

static Error *index_lines(SourceFile *file)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *text = buffer_text(&file->contents);
    TRY(buffer_check(&file->contents));
    size_t size = buffer_size(&file->contents);
    size_t at = strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    bool has_returns = memchr(text, '\r', size);
    while (at < size) {
        TRY(vector_push(&file->line_starts, (uint32_t)at));
        // Compilers end a line at LF, CR LF or CR.
        while (at < size && text[at] != '\n' && text[at] != '\r')
            at += !text[at]     ? 1
                  : has_returns ? strcspn(text + at, "\r\n")
                                : (size_t)(strchrnul(text + at, '\n') - (text + at));
        at += 1 + (at < size && text[at] == '\r' && text[at + 1] == '\n');
    }
    return NULL;
}

static Error *find_file(Sources *sources, const char *name, SourceFile *file)
{
    Annotation *annotation = sources->annotation;
    PackedSource packed = profile_packed_source(sources->profile, name);
    buffer_put(&file->contents, packed.contents.data, packed.contents.size);
    SCOPED(found_source_free) FoundSource found = {.modified = packed.modified};
    if (!packed.contents.size)
        TRY(source_find(sources->search, name, &found));
    if (found.path) {
        file->contents = found.contents;
        found.contents = (Buffer){0};
        TRY(annotation_keep(annotation, found.path, &file->path));
    }
    bool is_missing = !packed.contents.size && !found.path;
    if (!sources->is_quiet && sources->built && found.modified > sources->built) {
        annotation->has_newer_source = true;
        TRY(notes_add(&annotation->notes, NEWER_SOURCE_NOTE, file->path));
    }
    if (!sources->is_quiet && is_missing && ++sources->missing_count <= MOST_MISSING_NAMED)
        TRY(notes_add(
            &annotation->notes,
            found.is_private
                ? PRIVATE_SOURCE_NOTE
                : "the source %s was not found; name the folder that holds it with --source-dir",
            name));
    return index_lines(file);
}

Error *sources_open(Sources *sources, const char *name, const SourceFile **result)
{
    StringId key;
    TRY(strings_add(&sources->annotation->strings, name, &key));
    SourceFile *file;
    TRY(table_put(&sources->files, &key, &file));
    *result = file;
    if (file->path)
        return NULL;
    file->path = strings_get(&sources->annotation->strings, key);
    return *name ? find_file(sources, name, file) : NULL;
}

Error *sources_fill_row(Sources *sources, const char *name, uint32_t line, bool with_text,
                        AnnotationRow *row)
{
    const SourceFile *file;
    TRY(sources_open(sources, name, &file));
    row->file = file->path;
    row->line = line;
    if (!with_text || !line || line > file->line_starts.count)
        return NULL;
    const char *at = (const char *)file->contents.bytes.items + file->line_starts.items[line - 1];
    SCOPED(buffer_free) Buffer text = {0};
    for (size_t i = 0; i < LONGEST_LINE && at[i] && at[i] != '\n' && at[i] != '\r'; i++) {
        if (at[i] == '\t')
            buffer_put(&text, "        ", TAB_WIDTH - buffer_size(&text) % TAB_WIDTH);
        else if (at[i] != '\f')
            buffer_put(&text, at + i, 1);
    }
    TRY(annotation_keep(sources->annotation, buffer_text(&text), &row->text));
    return buffer_check(&text);
}
