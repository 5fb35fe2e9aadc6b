// Allocations and frees before main, after main, and in the destructors of thread-local data.
// @build: cc -O2 -g -shared -fPIC -DLIBRARY -o libearly.so "$SRC"
// @build: cc -O2 -g -pthread -o prog "$SRC" -L. -learly -Wl,-rpath,'$ORIGIN'
// @total: alloc-count 2 0% library_start
// @total: live-bytes 1111 0% library_start
// @total: live-bytes 3333 0% library_end
// @total: live-bytes 4444 0% program_start
// @total: live-bytes 5555 0% at_exit
// @total: alloc-count 8 0% worker
// @total: live-bytes 0 0% worker
// @total: alloc-count 8 0% thread_end
// @total: live-bytes 5600 0% thread_end
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *volatile held;

#ifdef LIBRARY

void *volatile table;

__attribute__((constructor)) static void library_start(void)
{
    held = malloc(1111);
    table = malloc(2222);
}

__attribute__((destructor)) static void library_end(void)
{
    held = malloc(3333);
    free(table);
}

#else

extern void *volatile table;
static pthread_key_t key;

__attribute__((constructor)) static void program_start(void)
{
    held = malloc(4444);
}
static void at_exit(void)
{
    held = malloc(5555);
}
static void thread_end(void *value)
{
    free(value);
    held = malloc(700);
}
static void *worker(void *unused)
{
    pthread_setspecific(key, malloc(600));
    return unused;
}

int main(void)
{
    atexit(at_exit);
    pthread_key_create(&key, thread_end);
    for (int i = 0; i < 8; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
    }
    puts(table ? "ready" : "no table");
}

#endif
