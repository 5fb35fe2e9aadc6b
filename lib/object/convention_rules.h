// What each kind of CPU tells convention.c.
#pragma once

#include "object/convention.h"

// Registers and words of stack: those that a value needs, or that are taken.
typedef struct {
    uint64_t integers, vectors, words;
} Usage;

// All that carry arguments.
extern const Usage convention_registers;

// Each adds what the value takes to `used`. False if the places from here on are not known.
bool convention_place_result(const ValueType *type, Usage *used);
bool convention_place_parameter(Parameter *parameter, Usage *used);
