// Exceptions pass through tail calls, libraries and callbacks, whichever unwinder is linked.
// @variant: shared FLAGS=
// @variant: static FLAGS="-static-libgcc -static-libstdc++"
// @variant: traced FLAGS= MODULES="-P .@libstdc++ -P .@libgcc_s -P .@libc.so"
// @build: c++ -O2 -g $FLAGS -o prog "$SRC"
// @record: --calls $MODULES
// @total: calls 60 0% main;attempt;by_jump;fail$
// @total: calls 20 0% main;attempt;by_jump;fail;qsort;**;compare$
// @total: calls 60 0% main;attempt;step$
// @total: calls 60 0% main;step$
#include "traced.h"

#include <stdexcept>

TRACED int compare(const void *, const void *)
{
    throw 1;
}

TRACED void fail(int way)
{
    int pair[2] = {};
    if (way == 0)
        qsort(pair, 2, sizeof *pair, compare);
    if (way == 1)
        std::__throw_out_of_range("in the library");
    throw std::runtime_error("here");
}

JUMPING void by_jump(int way)
{
    fail(way % 3);
}

TRACED long attempt(int way)
{
    long kind = 0;
    try {
        by_jump(way);
    } catch (const std::exception &error) {
        kind = *error.what();
    } catch (int number) {
        kind = number;
    }
    return step(kind);
}

int main()
{
    long sum = 0;
    for (int i = 0; i < 60; i++)
        sum = step(sum + attempt(i));
    printf("%ld\n", sum);
}
