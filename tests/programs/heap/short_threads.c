// Thousands of threads come and go, each with a buffer that a later one takes over.
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 6000 0% start_thread;brief$
// @total: live-bytes 300000 0% start_thread;brief$
#include "site.h"

SITE void *brief(void *unused)
{
    free(held = malloc(500));
    held = malloc(100);
    return NULL;
}

int main(void)
{
    for (int i = 0; i < 3000; i++)
        run_thread(brief, NULL);
}
