// One site leaks, one makes the peak and frees it, one only churns.
// @total: alloc-count 100 0% main;leak
// @total: live-bytes 102400 0% main;leak
// @total: alloc-count 5000 0% main;churn
// @total: alloc-bytes 320000 0% main;churn
// @total: live-bytes 0 0% main;churn
// @total: peak-bytes 8388608 0% main;spike
// @total: peak-bytes 0 0% main;churn
#include <stdio.h>
#include <stdlib.h>

static void *volatile held;

__attribute__((noipa)) static void leak(void)
{
    held = malloc(1024);
}
__attribute__((noipa)) static void spike(void)
{
    held = malloc(8 << 20);
    free(held);
    held = NULL;
}
__attribute__((noipa)) static void churn(void)
{
    held = malloc(64);
    free(held);
    held = NULL;
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        leak();
    spike();
    for (int i = 0; i < 5000; i++)
        churn();
    puts("done");
}
