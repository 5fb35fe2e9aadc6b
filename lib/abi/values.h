// A recipe, which lies in a function's stub and tells the runtime what values to take. They are
// written as dprof-trace(5) describes, and the recorder passes them on unread.
#pragma once

#include <stdint.h>

enum { MOST_RECIPE_STEPS = 24, LONGEST_STRING_VALUE = 128 };

typedef enum {
    TAKE_UNSIGNED = 1,
    TAKE_SIGNED,
    TAKE_FLOAT,
    TAKE_STRING,        // a pointer to text that ends in a NUL
    TAKE_STRING_OBJECT, // a pointer to a pointer and a length, as in libstdc++'s string
    TAKE_SLICE,         // a pointer, with the length in the second place
} ValueTake;

typedef enum { FROM_INTEGER_REGISTER, FROM_VECTOR_REGISTER, FROM_STACK } ValueSource;

// Registers count in the order of the calling convention; the stack in words, from the first that
// holds an argument.
typedef struct __attribute__((packed)) {
    uint8_t source;
    uint16_t index;
} RecipePlace;

typedef struct __attribute__((packed)) {
    uint8_t take, size;
    RecipePlace places[2];
} RecipeStep;

typedef struct __attribute__((packed)) {
    uint8_t result_kind; // 0 for none
    uint8_t step_count;
    RecipeStep steps[MOST_RECIPE_STEPS]; // the stub holds only those in use
} Recipe;

// A result's kind is a ValueTake above a size, of which only the low bits are kept.
enum { RESULT_TAKE_SHIFT = 4, RESULT_SIZE_MASK = 15 };
