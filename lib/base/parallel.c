#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 8,
    STACK_SIZE = 8 << 20, // the demangler recurses, and musl's default is small
};

typedef struct {
    ParallelJob *job;
    void *context;
    size_t count;
    atomic_size_t next;
    _Atomic(Error *) error;
} Work;

static void *work_until_done(void *argument)
{
    Work *work = argument;
    for (size_t index; !work->error && (index = work->next++) < work->count;) {
        Error *error = work->job(work->context, index), *none = NULL;
        if (error && !atomic_compare_exchange_strong(&work->error, &none, error))
            error_free(error);
    }
    return NULL;
}

size_t parallel_width(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MOST_THREADS; // more CPUs than the set can hold
    int count = CPU_COUNT(&allowed);
    return (size_t)SMALLER(count, MOST_THREADS);
}

Error *parallel_run(size_t count, ParallelJob *job, void *context)
{
    Work work = {.job = job, .context = context, .count = count};
    pthread_t helpers[MOST_THREADS];
    size_t started = 0, width = parallel_width();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    while (started + 1 < SMALLER(width, count) &&
           pthread_create(&helpers[started], &attributes, work_until_done, &work) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    work_until_done(&work);
    while (started)
        pthread_join(helpers[--started], NULL);
    return work.error;
}
