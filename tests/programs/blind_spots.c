// Things that sampling sees badly, one for each argument.
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "busy.h"

static volatile long sink;

OUT_OF_LINE static void work(void)
{
    BUSY(150);
}

OUT_OF_LINE static void moment(void)
{
    for (int turn = 0; turn < 20000; turn++)
        sink += turn;
}

// The buffer's pages are never touched, so they are not in memory. The frame is gone too soon for
// its callers to be read.
OUT_OF_LINE static void with_untouched_buffer(int gives_pages_back)
{
    char buffer[40000];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    if (gives_pages_back)
        madvise((void *)((unsigned long)&buffer[8192] & -4096UL), 4096, MADV_DONTNEED);
    moment();
    STAY_ON_STACK();
}

static void *brief(void *unused)
{
    for (int turn = 0; turn < 200000; turn++)
        sink += turn;
    return NULL;
}

static void start_brief_threads(void)
{
    for (struct timespec used = {0}; used.tv_nsec < 600000000;
         clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used)) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
}

OUT_OF_LINE static void rare(void)
{
    sink++;
}

// Its frame is set up only on the path that calls.
OUT_OF_LINE static void shrink_wrapped(long turns, int takes_rare_path)
{
    if (__builtin_expect(takes_rare_path, 1)) {
        rare();
        rare();
        sink++;
        return;
    }
    for (long turn = 0; turn < turns; turn++)
        sink += turn;
}

OUT_OF_LINE static void direct_caller(void)
{
    shrink_wrapped(100000000, 0);
    STAY_ON_STACK();
}

// x86-64 code that keeps a pointer to zeros in its frame pointer, and counts down.
OUT_OF_LINE static void call_generated(void)
{
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xf5, 0x48, 0xff,
                                         0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long zeros[8] = {0};
    ((void (*)(long, long *))memcpy(page, code, sizeof code))(400000000, zeros);
    STAY_ON_STACK();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "buffer") == 0) {
            for (long end = thread_ms() + 1500; thread_ms() < end;)
                with_untouched_buffer(0);
        } else if (strcmp(argv[i], "hole") == 0) {
            for (int turn = 0; turn < 10000; turn++)
                with_untouched_buffer(1);
        } else if (strcmp(argv[i], "brief") == 0) {
            start_brief_threads();
        } else if (strcmp(argv[i], "wrapped") == 0) {
            direct_caller();
        } else if (strcmp(argv[i], "generated") == 0) {
            call_generated();
        } else {
            prctl(PR_SET_NAME, argv[i]);
            work();
        }
    }
    return 0;
}
