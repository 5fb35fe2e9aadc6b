// Prints its pid. For each line "KEPT CHURNED" of input, it keeps and frees that many blocks of 100
// bytes, and prints "done". Exits with 7 at the end of the input.
#include "../heap/site.h"

SITE void keep(void)
{
    held = malloc(100);
}

SITE void churn(void)
{
    free(held = malloc(100));
}

int main(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (long kept, churned; scanf("%ld %ld", &kept, &churned) == 2;) {
        while (kept--)
            keep();
        while (churned--)
            churn();
        dprintf(STDOUT_FILENO, "done\n");
    }
    return 7;
}
