// A library whose indirect jumps the CPU checks is called through stubs, and returned to by thunks.
// The C library's start files have no landing pads, so it goes without them.
// @machine: aarch64
// @variant: plt FLAGS=
// @variant: no-plt FLAGS=-fno-plt
// @build: cc -O2 -g -shared -fPIC -DLIBRARY -mbranch-protection=standard -nostartfiles -o libguarded.so "$SRC"
// @build: cc -O2 -g $FLAGS -mbranch-protection=standard -o prog "$SRC" -L. -lguarded -Wl,-rpath,'$ORIGIN'
// @record: --calls
// @record: -P . -P .@libguarded
// @total: calls 5 0% main;twice$
// @total: calls 10 0% main;twice;step$
#include "traced.h"

long twice(long (*callback)(long), long value);

#ifdef LIBRARY

TRACED long twice(long (*callback)(long), long value)
{
    return callback(callback(value));
}

#else

int main(void)
{
    for (long value = 0; value < 5; value++)
        printf("%ld\n", twice(step, value));
}

#endif
