// The counts of folded stacks, which may have decimals where a profile's values have none.
#pragma once

#include "base/buffer.h"

// In parts of COUNT_ONE.
typedef unsigned __int128 Count;

#define COUNT_ONE ((Count)1000000000000)

// Whether the word is meant as a number, even if count_parse refuses it.
bool count_is_meant(Bytes word);

// "12", "0.25" or "1.5e6". The error says what is wrong with any other word.
MUST_CHECK Error *count_parse(Bytes word, Count *count);

// The nearest number of units, with the remainder carried on so that the total holds. *carry
// starts at 0.
static inline int64_t count_round(Count count, Count unit, Count *carry)
{
    Count before = (*carry + unit / 2) / unit;
    *carry += count;
    return (int64_t)((*carry + unit / 2) / unit - before);
}
