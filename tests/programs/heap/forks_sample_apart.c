// Children that are forked from one state, and allocate alike, do not all sample the same bytes.
// If they did, the estimate would be 0, or at least four times the truth.
// @record: --heap=64K
// @total: alloc-bytes 9830400 50% main;serve
#include "site.h"

SITE void serve(void)
{
    for (int i = 0; i < 16; i++)
        held = malloc(1024);
}

int main(void)
{
    held = malloc(1);
    for (int i = 0; i < 600; i++) {
        pid_t child = fork();
        if (!child) {
            serve();
            _exit(0);
        }
        await_child(child);
    }
}
