// Leaks 1000 bytes.
#include "../heap/site.h"

SITE void leak(void)
{
    held = malloc(1000);
}

int main(void)
{
    leak();
}
