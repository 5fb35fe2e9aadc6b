#include "formats/folded.h"

#include <inttypes.h>

#include "base/text.h"

// Stacks merge here by their text, which overloads and namesakes may share.
typedef struct {
    uint32_t parent;
    StringId text;
} LineKey;

typedef struct {
    LineKey key;
    uint32_t first_child, next_sibling;
    int64_t value, base_value;
} Line;

typedef struct {
    Strings texts;
    TABLE(Line) lines;
    Buffer scratch;
} Folder;

static void folder_free(Folder *folder)
{
    strings_free(&folder->texts);
    table_free(&folder->lines);
    buffer_free(&folder->scratch);
}

// Readers take a name that ends in a space and a number for a differential line.
static void guard_trailing_number(char *name)
{
    char *space = strrchr(name, ' ');
    if (space && strspn(space + 1, "0123456789.") == strlen(space + 1))
        *space = '_';
}

static Error *add_text(Folder *folder, const Profile *profile, const Frame *frame, StringId *text)
{
    ModuleKind kind = profile_module_of(profile, frame->function)->kind;
    Buffer *name = &folder->scratch;
    buffer_clear(name);
    text_escape(name, profile_text(profile, profile_function(profile, frame->function)->name));
    if (frame->inlined || kind == MODULE_KERNEL || kind == MODULE_JIT)
        buffer_put_text(name, frame->inlined ? "_[i]" : kind == MODULE_KERNEL ? "_[k]" : "_[j]");
    char *characters = (char *)buffer_text(name);
    TRY(buffer_check(name));
    // The format has no escape for its separator.
    for (char *at = characters; (at = strchr(at, ';'));)
        *at = ':';
    guard_trailing_number(characters);
    return strings_add(&folder->texts, characters, text);
}

static Error *merge_stacks(Folder *folder, const Slice *slice)
{
    AUTO_FREE uint32_t *text_of = NULL; // by function, twice: out of line and inlined
    TRY(memory_allocate_ids(slice->profile->functions.count * 2, &text_of));
    AUTO_FREE uint32_t *line_of_node = NULL;
    TRY(ALLOCATE(&line_of_node, slice->nodes.count));
    TRY(table_intern(&folder->lines, &((LineKey){NO_ID, 0}), &line_of_node[STACK_ROOT]));
    for (uint32_t i = 1; i < slice->nodes.count; i++) {
        const SliceNode *node = &slice->nodes.items[i];
        const Frame *frame = slice_frame(slice, i);
        StringId *text = &text_of[(size_t)frame->function * 2 + frame->inlined];
        if (*text == NO_ID)
            TRY(add_text(folder, slice->profile, frame, text));
        LineKey key = {line_of_node[node->parent], *text};
        TRY(table_intern(&folder->lines, &key, &line_of_node[i]));
        Line *line = &folder->lines.items[line_of_node[i]];
        line->value = value_add(line->value, node->self);
        line->base_value = value_add(line->base_value, slice_node_base(slice, node).self);
    }
    return NULL;
}

static int last_text_first(const void *left, const void *right, void *context)
{
    const Folder *folder = context;
    LineKey a = folder->lines.items[*(const uint32_t *)left].key;
    LineKey b = folder->lines.items[*(const uint32_t *)right].key;
    if (a.parent != b.parent)
        return COMPARE(a.parent, b.parent);
    return strcmp(strings_get(&folder->texts, b.text), strings_get(&folder->texts, a.text));
}

// Links each line's children in the order of their text. The root, line 0, stands for "none".
static Error *link_sorted(Folder *folder)
{
    AUTO_VECTOR IdVector order = {0};
    for (uint32_t i = 1; i < folder->lines.count; i++)
        TRY(vector_push(&order, i));
    vector_sort_with(&order, last_text_first, folder);
    VECTOR_EACH (id, &order) {
        Line *line = &folder->lines.items[*id], *parent = &folder->lines.items[line->key.parent];
        line->next_sibling = parent->first_child;
        parent->first_child = *id;
    }
    return NULL;
}

// At the start of a line, readers take # for a comment and drop a space.
static void write_path(FILE *stream, const Buffer *path)
{
    const uint8_t *text = path->bytes.items;
    size_t start = 1;
    if (start < buffer_size(path) && (text[start] == '#' || text[start] == ' '))
        fprintf(stream, "\\x%02x", text[start++]);
    fwrite(text + start, 1, buffer_size(path) - start, stream);
}

Error *folded_write(FILE *stream, const Slice *slice)
{
    SCOPED(folder_free) Folder folder = {0};
    TRY(merge_stacks(&folder, slice));
    TRY(link_sorted(&folder));
    const Line *lines = folder.lines.items;
    Buffer *path = &folder.scratch; // each frame with a ';' before it
    buffer_clear(path);
    for (uint32_t at = lines[0].first_child; at && !ferror(stream);) {
        buffer_put_text(path, ";");
        buffer_put_text(path, strings_get(&folder.texts, lines[at].key.text));
        TRY(buffer_check(path));
        if (lines[at].value || lines[at].base_value) {
            write_path(stream, path);
            if (slice->profile->base.is_present)
                fprintf(stream, " %" PRId64, lines[at].base_value);
            fprintf(stream, " %" PRId64 "\n", lines[at].value);
        }
        uint32_t next = lines[at].first_child;
        for (; !next && at; at = lines[at].key.parent) {
            path->bytes.count -= 1 + strlen(strings_get(&folder.texts, lines[at].key.text));
            next = lines[at].next_sibling;
        }
        at = next;
    }
    return NULL;
}
