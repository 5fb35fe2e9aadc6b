// Profiles written as text, for tests of the model and the views. Any error fails the test.
//
// A stack is its frames, outermost first, with ';' between them. A frame is
//
//     [+]NAME[(PARAMETERS)][@MODULE][#FILE:LINE]
//
// '+' marks it as inlined into the frame before. The module is the program, "app", unless it is
// named: "kernel" and "jit" are of those kinds, names that start with "lib" are libraries, and
// others are programs. A name in square brackets is a marker, and one with "+0x" in it is unnamed.
// A backslash makes the next character plain.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "profile/slice.h"

enum { BUILT_CPU, BUILT_SAMPLES }; // the metrics

typedef struct {
    Profile profile;
    Filter filter;
    Slice slice;
    uint32_t thread; // gets the stacks that are added; at first "app", 100/100
    FILE *stream;    // for a view to write to
    Buffer pending, output;
} ProfileBuilder;

// The builder must not move afterwards.
void builder_init(ProfileBuilder *builder);
void builder_free(ProfileBuilder *builder);

// The same for cmocka, which hands the builder to the test as *state.
int builder_setup(void **state);
int builder_teardown(void **state);
#define builder_test(test) cmocka_unit_test_setup_teardown(test, builder_setup, builder_teardown)

// Later stacks go to this thread. A process is named after the first of its threads.
void builder_thread(ProfileBuilder *builder, uint32_t pid, uint32_t tid, const char *name);

// One sample that weighs `cpu` nanoseconds.
void builder_add(ProfileBuilder *builder, const char *stack, int64_t cpu);

// Labels the functions, and slices the profile with the builder's filter.
const Slice *builder_slice(ProfileBuilder *builder, uint32_t metric);

// The first function with this label.
uint32_t builder_function(const ProfileBuilder *builder, const char *label);

// What was written to `stream` since the last call, which stays in `output` until the next.
const char *builder_output(ProfileBuilder *builder);
