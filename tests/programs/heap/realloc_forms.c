// A realloc frees the old block and allocates the new size; a failed one leaves the old block live.
// @total: alloc-count 1 0% main;from_null
// @total: live-bytes 700 0% main;from_null
// @total: alloc-count 16 0% main;grow
// @total: alloc-bytes 4194240 0% main;grow
// @total: peak-bytes 2097152 0% main;grow
// @total: live-bytes 0 0% main;grow
// @total: live-bytes 100 0% main;shrink
// @total: alloc-count 1 0% main;doomed
// @total: live-bytes 0 0% main;doomed
// @total: live-bytes 900 0% main;survivor
// @total: alloc-count 0 0% main;too_large
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SITE __attribute__((noipa)) static

static void *volatile text, *volatile other;

SITE void from_null(void *null)
{
    other = realloc(null, 700);
}
SITE void grow(size_t size)
{
    text = realloc(text, size);
}
SITE void shrink(void)
{
    text = realloc(text, 100);
}
SITE void doomed(void)
{
    other = malloc(800);
}
SITE void to_zero(void)
{
    other = realloc(other, 0);
}
SITE void survivor(void)
{
    other = malloc(900);
}
SITE void too_large(size_t size)
{
    other = realloc(other, size);
}

int main(void)
{
    from_null(NULL);
    for (size_t size = 64; size <= 2 << 20; size *= 2) {
        grow(size);
        if (size == 64)
            strcpy(text, "contents survive");
    }
    shrink();
    doomed();
    to_zero();
    survivor();
    too_large(SIZE_MAX / 2);
    printf("%s, %s\n", (char *)text, other ? "granted" : "refused");
}
