// Spends its time inside calloc, on blocks so large that each is sampled.
#include <malloc.h>
#include <stdlib.h>

int main(void)
{
    // The memory is then used again, and so has to be cleared.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    for (int turn = 0; turn < 1000; turn++) {
        void *volatile block = calloc(8, 1 << 20);
        free(block);
    }
    return 0;
}
