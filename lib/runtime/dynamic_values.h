// Takes arguments and results by the recorder's recipes.
#pragma once

#include "abi/values.h"
#include "runtime/system.h"

// A result's kind is kept in the thunk, since a return does not tell whose it is. 0 takes the quick
// hook and no value; this takes the full hook and none either. Higher kinds have values.
enum { RESULT_NONE = 1 };

// Notes what memory needs no probing.
void values_prepare(void);

// Each returns the bytes written to `out`, which are less than 4 KiB.
size_t values_take_arguments(const Recipe *recipe, const HookFrame *frame, uint8_t *out);
size_t values_take_result(uint8_t kind, const HookFrame *frame, uint8_t *out);
