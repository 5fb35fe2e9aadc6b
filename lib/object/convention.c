#include "object/convention_rules.h"

void convention_place(Prototype *prototype)
{
    Usage used = {0};
    bool is_known = convention_place_result(&prototype->result, &used);
    for (size_t i = 0; i < prototype->count; i++) {
        prototype->parameters[i].place = (ValuePlace){0};
        is_known = is_known && convention_place_parameter(&prototype->parameters[i], &used);
    }
}

ValuePlace convention_integer_place(uint64_t index)
{
    uint64_t count = convention_registers.integers;
    return index < count ? (ValuePlace){PLACE_INTEGER_REGISTER, index}
                         : (ValuePlace){PLACE_STACK, index - count};
}

ValuePlace convention_float_place(uint64_t index)
{
    return index < convention_registers.vectors ? (ValuePlace){PLACE_VECTOR_REGISTER, index}
                                                : (ValuePlace){0};
}
