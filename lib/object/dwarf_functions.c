#include "object/dwarf_functions.h"

#include "base/file.h"
#include "object/dwarf_entries.h"

enum { DEEPEST_NAME = 32 };

void dwarf_functions_free(DwarfFunctions *functions)
{
    table_free(&functions->functions);
    table_free(&functions->files);
    table_free(&functions->families);
    vector_free(&functions->children);
}

static bool check_step(DwarfFunctions *functions, int result)
{
    if (result < 0 && !functions->damage)
        functions->damage = dwarf_errmsg(-1);
    return result == 0;
}

bool dwarf_first_child(DwarfFunctions *functions, Dwarf_Die *parent, Dwarf_Die *child)
{
    return check_step(functions, dwarf_child(parent, child));
}

bool dwarf_next_sibling(DwarfFunctions *functions, Dwarf_Die *die)
{
    return check_step(functions, dwarf_siblingof(die, die));
}

uint32_t dwarf_number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word value;
    return attribute && dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : 0;
}

static Error *add_path(DwarfFunctions *functions, Dwarf_Die *unit, const char *name, StringId *file)
{
    *file = 0;
    if (!name)
        return NULL;
    DwarfMemo *memo;
    TRY(table_put(&functions->files, &name, &memo));
    if (!memo->id) {
        Dwarf_Attribute attribute;
        const char *folder =
            dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
        // libdw has already joined a name in the unit's own folder, even a relative folder.
        bool is_whole = *name == '/' || !folder || !*folder ||
                        (strncmp(name, folder, strlen(folder)) == 0 && name[strlen(folder)] == '/');
        AUTO_FREE char *path = NULL;
        TRY(memory_format(&path, "%s%s%s", is_whole ? "" : folder, is_whole ? "" : "/", name));
        path_normalize(path);
        TRY(strings_add(&functions->names->strings, path, &memo->id));
    }
    *file = memo->id;
    return NULL;
}

// dwarf_decl_file is not used: it refuses file 0, which is valid in DWARF 5.
Error *dwarf_file_of(DwarfFunctions *functions, Dwarf_Attribute *attribute, StringId *file)
{
    *file = 0;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    uint32_t index = dwarf_number_of(attribute);
    if (!attribute || !dwarf_cu_die(attribute->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return add_path(functions, &unit, dwarf_filesrc(files, index, NULL, NULL), file);
}

Error *dwarf_line_of(DwarfFunctions *functions, Dwarf_Die *unit, uint64_t address,
                     NamedFrame *frame)
{
    Dwarf_Lines *lines;
    size_t count;
    if (!dwarf_hasattr(unit, DW_AT_stmt_list) ||
        !check_step(functions, dwarf_getsrclines(unit, &lines, &count)))
        return NULL;
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (!line || dwarf_lineno(line, &number) != 0)
        return NULL;
    frame->line = (uint32_t)number;
    return add_path(functions, unit, dwarf_linesrc(line, NULL, NULL), &frame->file);
}

// Replaces `die` with its child that is, or holds, the entry at `offset`.
static Error *descend(DwarfFunctions *functions, Dwarf_Die *die, uint64_t offset, bool *found)
{
    DwarfMemo *family;
    TRY(table_put(&functions->families, &die->addr, &family));
    if (!family->count) {
        family->id = (uint32_t)functions->children.count;
        Dwarf_Die child;
        for (bool more = dwarf_first_child(functions, die, &child); more;
             more = dwarf_next_sibling(functions, &child))
            TRY(vector_push(&functions->children, (DwarfChild){dwarf_dieoffset(&child), child}));
        family->count = (uint32_t)functions->children.count - family->id;
    }
    *found = false;
    if (!family->count)
        return NULL;
    const DwarfChild *children = functions->children.items + family->id;
    size_t before = sorted_count_up_to(children, family->count, sizeof *children,
                                       offsetof(DwarfChild, offset), offset);
    *found = before != 0;
    if (*found)
        *die = children[before - 1].die;
    return NULL;
}

static const char *linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) &&
        !dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
        return NULL;
    return dwarf_formstring(&attribute);
}

static Error *append_scope(Strings *strings, Dwarf_Die *scope, const char *leaf, Buffer *path)
{
    int tag = dwarf_tag(scope);
    const char *name = dwarf_diename(scope);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
        return NULL;
    if (tag == DW_TAG_subprogram && linkage_name(scope)) {
        Demangled outer;
        TRY(demangle(strings, linkage_name(scope), &outer));
        name = strings_get(strings, outer.name);
        buffer_clear(path);
    }
    if (!name)
        name = tag == DW_TAG_namespace                ? "(anonymous namespace)"
               : strncmp(leaf, "operator()", 10) == 0 ? "{lambda}"
                                                      : "{unnamed type}";
    buffer_put_format(path, "%s::", name);
    return NULL;
}

static bool has_scoped_names(Dwarf_Die *unit)
{
    // A partial unit of dwz's has no language, and C's functions stand in no scope anyway.
    int language = dwarf_srclang(unit);
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Mips_Assembler && language != DW_LANG_Go;
}

// gcc gives no linkage name to what is local to a file, so the scopes around it must be found.
// *owner becomes the innermost of them.
static Error *qualify(DwarfFunctions *functions, Dwarf_Die die, const char *leaf, StringId *name,
                      Dwarf_Die *owner)
{
    die = dwarf_follow(die, DW_AT_specification);
    SCOPED(buffer_free) Buffer path = {0};
    Dwarf_Die scope;
    bool found = dwarf_diecu(&die, &scope, NULL, NULL) && has_scoped_names(&scope);
    for (int depth = 0; found && depth < DEEPEST_NAME; depth++) {
        TRY(descend(functions, &scope, dwarf_dieoffset(&die), &found));
        if (!found || scope.addr == die.addr)
            break;
        TRY(append_scope(&functions->names->strings, &scope, leaf, &path));
        *owner = scope;
    }
    buffer_put_text(&path, leaf);
    TRY(buffer_check(&path));
    return strings_add(&functions->names->strings, buffer_text(&path), name);
}

static Error *describe(DwarfFunctions *functions, Dwarf_Die *die, uint32_t *function)
{
    Names *names = functions->names;
    const char *linkage = linkage_name(die), *plain = dwarf_diename(die);
    Demangled demangled = {0};
    Dwarf_Die owner = *die;
    if (linkage)
        TRY(demangle(&names->strings, linkage, &demangled));
    // A linkage name that is not mangled is an alias for the assembler, such as __GI_memcpy.
    if (!demangled.name || (!demangled.symbol && plain)) {
        TRY(qualify(functions, *die, plain && *plain ? plain : "[unnamed]", &demangled.name,
                    &owner));
        demangled.signature = demangled.name;
    }
    Dwarf_Attribute attribute;
    // A lambda has no place of its own, but its class has.
    if (!dwarf_hasattr_integrate(die, DW_AT_decl_line))
        die = &owner;
    StringId file;
    TRY(dwarf_file_of(functions, dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &file));
    uint32_t line = dwarf_number_of(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute));
    return names_add_function(names, demangled, file, line, function);
}

Error *dwarf_function_of(DwarfFunctions *functions, Dwarf_Die *die, uint32_t *function)
{
    Dwarf_Die origin = dwarf_origin(*die);
    const DwarfMemo *known = table_find(&functions->functions, &origin.addr);
    if (known) {
        *function = known->id;
        return NULL;
    }
    TRY(describe(functions, &origin, function));
    DwarfMemo *memo;
    TRY(table_put(&functions->functions, &origin.addr, &memo));
    memo->id = *function;
    return NULL;
}
