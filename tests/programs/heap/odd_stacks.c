// Stacks that are small, deep, wide, or the program's own making.
// @machine: aarch64 signed unframed
// @variant: plain FLAGS=
// @variant: signed FLAGS=-mbranch-protection=standard
// @variant: unframed FLAGS=-fomit-frame-pointer
// @build: cc -O2 -g -pthread $FLAGS -o prog "$SRC"
// @record: --heap=1
// @record: --heap=2
// @total: live-bytes 1000 0% coroutine;allocate$
// @total: live-bytes 100 0% start_thread;smallest;allocate$
// @total: live-bytes 200 0% ^_start;**;main;deep;descend;**;descend;allocate$
// @total: live-bytes 200 0% ^_start;**;main;wide;allocate$
// @total: live-bytes 200 0% ^_start;**;main;varying;allocate$
// @total: live-bytes 200 0% ^_start;**;main;realigned;allocate$
// @total: live-bytes 100 0% ^[truncated*;descend;**;descend;allocate$
#include "site.h"

#include <limits.h>
#include <sys/mman.h>
#include <ucontext.h>

#define USE(array) __asm__ volatile("" : : "r"(array) : "memory")

static ucontext_t outside, inside;

SITE void allocate(void)
{
    held = malloc(100);
}

SITE void coroutine(void)
{
    for (;;) {
        allocate();
        swapcontext(&inside, &outside);
    }
}

// Nothing can be read on either side of its stack.
SITE void run_coroutine(void)
{
    enum { PAGE = 4096, SIZE = 4 * PAGE };
    char *pages = mmap(NULL, SIZE + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(pages + PAGE, SIZE, PROT_READ | PROT_WRITE) == 0);
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = pages + PAGE, .ss_size = SIZE};
    makecontext(&inside, coroutine, 0);
    for (int i = 0; i < 10; i++)
        swapcontext(&outside, &inside);
}

SITE void *smallest(void *unused)
{
    char much_of_the_stack[6000];
    USE(much_of_the_stack);
    allocate();
    return NULL;
}

SITE void descend(int levels)
{
    char padding[200];
    USE(padding);
    levels ? descend(levels - 1) : allocate();
}

SITE void deep(void)
{
    descend(3000);
}

SITE void wide(void)
{
    char padding[1 << 20];
    USE(padding);
    allocate();
}

SITE void varying(size_t size)
{
    char padding[size];
    USE(padding);
    allocate();
}

SITE void realigned(size_t size)
{
    _Alignas(64) char aligned[64];
    char padding[size];
    USE(aligned);
    USE(padding);
    allocate();
}

int main(void)
{
    run_coroutine();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    run_thread(smallest, &attributes);
    // The second time, the runtime has the rules.
    for (int i = 1; i <= 2; i++) {
        deep();
        wide();
        varying(i * 100000);
        realigned(i * 100);
    }
    descend(10000);
}
