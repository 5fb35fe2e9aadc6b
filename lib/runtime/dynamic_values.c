#include "runtime/dynamic_values.h"

uint8_t values_result_kind(const uint8_t *recipe)
{
    return RESULT_NONE;
}

size_t values_take_arguments(const uint8_t *recipe, const HookFrame *frame, uint8_t *out)
{
    return 0;
}

size_t values_take_result(uint8_t kind, const HookFrame *frame, uint8_t *out)
{
    return 0;
}
