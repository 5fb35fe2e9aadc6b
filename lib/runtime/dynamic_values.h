// Takes arguments and results by the recorder's recipes.
#pragma once

#include "runtime/system.h"

// No more than this is written for one entry or return.
enum { VALUES_LARGEST = 8 << 10 };

// A result's kind is kept in the thunk, since a return does not tell whose it is. 0 takes the quick
// hook and no value; this takes the full hook and none either. Higher kinds have values.
enum { RESULT_NONE = 1 };

uint8_t values_result_kind(const uint8_t *recipe);

// Each returns the bytes written to `out`.
size_t values_take_arguments(const uint8_t *recipe, const HookFrame *frame, uint8_t *out);
size_t values_take_result(uint8_t kind, const HookFrame *frame, uint8_t *out);
