// The functions that cannot be traced on any CPU, and what calls each.
#pragma once

#include "../calls/traced.h"

int main(void);

TRACED long reads_caller(long value)
{
    return (char *)__builtin_return_address(0) - (char *)main;
}

TRACED long reads_caller_later(long value)
{
    value = step(value);
    return (char *)__builtin_return_address(0) - (char *)main + step(value);
}

#define SHOW(function) printf("%ld\n", function(5))
