// Exceptions cross traced frames, run destructors and are rethrown; later calls nest rightly.
// @build: c++ -O2 -g -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 90 0% main;attempt$
// @total: calls 90 0% main;attempt;relay;guarded;check$
// @total: calls 90 0% main;attempt;relay;guarded;**;release$
// @total: calls 30 0% main;attempt;**;recover$
// @total: calls 0 0% relay;**;recover$
// @total: calls 90 0% main;tally$
#include <cstdio>
#include <stdexcept>

#define TRACED __attribute__((noipa))

static long released, recovered;

TRACED long release(long count)
{
    return count * 3 % 1009 + 1;
}
TRACED long recover(long count)
{
    return count * 5 % 1009 + 2;
}
TRACED long tally(long sum, long value)
{
    return sum * 7 % 1009 + value;
}

struct Guard {
    ~Guard()
    {
        released = release(released);
    }
};

TRACED long check(long value)
{
    if (value % 3 == 0)
        throw std::runtime_error("a multiple of three");
    return value;
}

TRACED long guarded(long value)
{
    Guard guard;
    return check(value) + value;
}

TRACED long relay(long value)
{
    try {
        return guarded(value * 2) + value;
    } catch (...) {
        throw;
    }
}

TRACED long attempt(long value)
{
    try {
        return relay(value + 3) + value;
    } catch (const std::exception &) {
        return recovered = recover(recovered);
    }
}

int main()
{
    long sum = 0;
    for (long i = 0; i < 90; i++)
        sum = tally(sum, attempt(i));
    std::printf("%ld %ld %ld\n", sum, released, recovered);
}
