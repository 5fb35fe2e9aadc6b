#include "object/dwarf_classes.h"

#include "object/dwarf_entries.h"

typedef struct {
    bool is_pinned, is_doubtful;
    bool has_trivial_copy, has_deleted_copy; // or move
} SpecialMembers;

// Whether the names are the same but for the class's template arguments.
static bool is_constructor(const char *function, const char *class)
{
    size_t length = strcspn(class, "<");
    return strncmp(function, class, length) == 0 && !function[length];
}

// The tag of the first parameter's type, if that is a reference to the class; otherwise 0.
static int reference_to_own(Dwarf_Die *function, const char *class, size_t *parameter_count)
{
    int tag = 0;
    *parameter_count = 0;
    Dwarf_Die child, reference, target;
    for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
            dwarf_has_flag(&child, DW_AT_artificial) || ++*parameter_count > 1 ||
            !dwarf_plain_type(&child, &reference) || !dwarf_plain_type(&reference, &target))
            continue;
        const char *name = dwarf_diename(&target);
        tag = !name || strcmp(name, class) == 0 ? dwarf_tag(&reference) : 0;
    }
    return tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ? tag : 0;
}

static void judge_function(Dwarf_Die *function, const char *class, SpecialMembers *members)
{
    const char *name = dwarf_diename(function);
    members->is_pinned |= dwarf_number_or(function, DW_AT_virtuality, 0) != 0;
    if (!name || dwarf_has_flag(function, DW_AT_artificial))
        return;
    bool is_deleted = dwarf_has_flag(function, DW_AT_deleted);
    bool is_users =
        !is_deleted && dwarf_number_or(function, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class;
    size_t count;
    if (*name == '~') {
        members->is_pinned |= is_users;
    } else if (strcmp(name, "operator=") == 0) {
        // To declare it deletes the implicit copy constructor.
        members->has_deleted_copy |=
            reference_to_own(function, class, &count) == DW_TAG_rvalue_reference_type;
    } else if (is_constructor(name, class) && reference_to_own(function, class, &count)) {
        // With more parameters it copies only if they have defaults, which DWARF leaves out.
        members->is_doubtful |= count > 1;
        members->is_pinned |= count == 1 && is_users;
        members->has_deleted_copy |= is_deleted;
        members->has_trivial_copy |= !is_deleted && !is_users;
    }
}

void dwarf_judge_class(Dwarf_Die *die, ValueType *type)
{
    uint64_t stated = dwarf_number_or(die, DW_AT_calling_convention, 0);
    const char *name = dwarf_diename(die);
    // clang only declares the strings that the library instantiates.
    bool is_string = name && strncmp(name, "basic_string<", strlen("basic_string<")) == 0;
    if (stated || is_string) {
        type->is_pinned = stated != DW_CC_pass_by_value;
        type->may_be_pinned = false;
        return;
    }
    SpecialMembers members = {0};
    Dwarf_Die child;
    for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            judge_function(&child, name ? name : "", &members);
    type->is_pinned |= members.is_pinned;
    type->may_be_pinned |=
        members.is_doubtful || (members.has_deleted_copy && !members.has_trivial_copy);
}
