// Functions shorter than a jump, packed tight, and loops back into the first bytes keep working.
// A patcher may refuse those, so only their ordinary neighbours are counted.
// @build: cc -Os -g -fcf-protection=none -fno-optimize-sibling-calls -fno-toplevel-reorder -o prog "$SRC"
// @total: calls 100 0% main;round_trip$
// @total: calls 100 0% main;round_trip;ordinary$
#include <stdio.h>

#define TRACED __attribute__((noipa))

struct link {
    struct link *next;
};

TRACED void nothing(void)
{
}
TRACED int zero(void)
{
    return 0;
}
TRACED int same(int value)
{
    return value;
}
TRACED long ordinary(long value)
{
    return value * 70001 % 1009 + 1;
}

// The loop's head is the function's first byte.
TRACED struct link *last(struct link *link)
{
    while (link->next)
        link = link->next;
    return link;
}

// The loop's head is two bytes in, after the counter is cleared.
TRACED long length(const int *cells)
{
    long count = 0;
    while (cells[count])
        count++;
    return count;
}

TRACED int steps(unsigned value)
{
    int count = 0;
    do
        count++;
    while (value >>= 1);
    return count;
}

TRACED long round_trip(long sum, int i)
{
    static const int cells[] = {5, 4, 3, 2, 1, 0};
    struct link links[3] = {{&links[1]}, {&links[2]}, {NULL}};
    nothing();
    sum += zero() + same(i) + steps(i) + length(cells + i % 6) + (last(&links[i % 3]) - links);
    return ordinary(sum);
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum = round_trip(sum, i);
    printf("%ld\n", sum);
}
