// Four threads free one another's blocks, whose addresses are reused at once: order matters.
// @total: alloc-count 100000 0% worker;make_message
// @total: alloc-bytes 9600000 0% worker;make_message
// @total: live-bytes 96 0% worker;make_message
// @total: alloc-count 100 0% worker;make_record
// @total: live-bytes 9600 0% worker;make_record
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define SITE __attribute__((noipa)) static

static void *_Atomic mailbox;
static void *volatile held;
static pthread_barrier_t start;

SITE void make_message(void **out)
{
    *out = malloc(96);
}
SITE void make_record(void)
{
    held = malloc(96);
}

SITE void *worker(void *unused)
{
    pthread_barrier_wait(&start);
    for (int i = 0; i < 25000; i++) {
        void *message;
        make_message(&message);
        free(atomic_exchange(&mailbox, message));
        if (i % 1000 == 0)
            make_record();
    }
    return unused;
}

int main(void)
{
    pthread_t threads[4];
    pthread_barrier_init(&start, NULL, 4);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    puts("done");
}
