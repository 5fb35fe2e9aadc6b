// Two callers take turns at the same deep addresses, from faster than a sample to much slower.
// Their callees are alike but for the leaf, so any guess at the root shows.
// @stack: cpu 0%-0% left_root;**;right_leaf
// @stack: cpu 0%-0% right_root;**;left_leaf
// @stack: cpu 5% ^_start;**;main;left_root;descend;**;left_leaf
// @stack: cpu 5% ^_start;**;main;right_root;descend;**;right_leaf
#include <setjmp.h>
#include <stdio.h>

#define OUT_OF_LINE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

typedef void Leaf(long turns);

static jmp_buf top;
static volatile long sum;

OUT_OF_LINE void left_leaf(long turns)
{
    while (turns--)
        sum += 1;
}

// It leaves without a return, and so reads no return address on the way out.
OUT_OF_LINE void right_leaf(long turns)
{
    while (turns--)
        sum += 2;
    longjmp(top, 1);
}

OUT_OF_LINE void descend(int depth, Leaf *leaf, long turns)
{
    volatile char room[1000];
    room[0] = 1;
    if (depth)
        descend(depth - 1, leaf, turns);
    else
        leaf(turns);
    sum += room[0];
}

OUT_OF_LINE void left_root(long turns)
{
    descend(200, left_leaf, turns);
}

OUT_OF_LINE void right_root(long turns)
{
    descend(200, right_leaf, turns);
}

int main(void)
{
    enum { TURNS = 200000000 };
    for (volatile long turns = TURNS; turns >= TURNS / 10000; turns /= 10) {
        for (volatile long done = 0; done < TURNS / 8; done += turns) {
            left_root(turns);
            if (!setjmp(top))
                right_root(turns);
        }
    }
    printf("%ld\n", sum);
}
