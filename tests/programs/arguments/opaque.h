#pragma once

// A function that is really called, with the standard convention unless it is static.
#define CALLED __attribute__((noinline))

// A value that the compiler cannot know.
#define HIDDEN(value)                                 \
    ({                                                \
        __typeof__(value) volatile hidden_ = (value); \
        hidden_;                                      \
    })

// Makes a number count as used.
static volatile long double sink;
#define USE(value) (sink = (long double)(value))
