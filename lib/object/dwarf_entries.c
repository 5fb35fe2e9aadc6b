#include "object/dwarf_entries.h"

enum { LONGEST_CHAIN = 8 };

bool dwarf_has_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;
    return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

uint64_t dwarf_number_or(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value
                                                                                     : otherwise;
}

bool dwarf_plain_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

Dwarf_Die dwarf_follow(Dwarf_Die die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int i = 0;
         i < LONGEST_CHAIN && dwarf_formref_die(dwarf_attr(&die, name, &attribute), &next); i++)
        die = next;
    return die;
}

bool dwarf_unit_root(Dwarf_Die *unit, Dwarf_Die *root)
{
    uint8_t type = DW_UT_compile;
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    *root = type == DW_UT_skeleton && split.addr ? split : *unit;
    return type != DW_UT_skeleton || split.addr;
}
