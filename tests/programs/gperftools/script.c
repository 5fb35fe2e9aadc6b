// Does what its arguments say, one word at a time, through gperftools' own headers. A word is
// VERB or VERB=VALUE. With NO_CALLS it uses none of their functions.
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <gperftools/heap-profiler.h>
#include <gperftools/profiler.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../busy.h"

static void *volatile blocks[4096];
static int block_count;
static volatile sig_atomic_t child_signals;
static pthread_t threads[256];
static int thread_count;
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static atomic_bool is_open;

OUT_OF_LINE static void first(long ms)
{
    BUSY(ms);
}

OUT_OF_LINE static void second(long ms)
{
    BUSY(ms);
}

OUT_OF_LINE static void keep(long size)
{
    blocks[block_count++] = malloc(size);
}

OUT_OF_LINE static void churn(long size)
{
    void *volatile block = malloc(size);
    free(block);
    STAY_ON_STACK();
}

OUT_OF_LINE static void *waiter(void *ms)
{
    pthread_rwlock_rdlock(&gate);
    churn(1000);
    BUSY((long)ms);
    return NULL;
}

static void add_waiter(long ms)
{
    pthread_create(&threads[thread_count++], NULL, waiter, (void *)ms);
}

// Starts threads while the recorder attaches. It is no waiter itself.
static void *breed(void *ms)
{
    for (; thread_count < 200 && !is_open; usleep(300))
        add_waiter((long)ms);
    return NULL;
}

static void count_child_signal(int number)
{
    child_signals++;
}

static int count_entries(const char *path)
{
    int count = -2;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void copy(const char *from)
{
    char bytes[1 << 16];
    FILE *in = fopen(from, "r"), *out = fopen("copy", "w");
    fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, in), out);
    fclose(out);
}

#define IS(name) (strcmp(verb, name) == 0)

#ifndef NO_CALLS
static int take_all(void *argument)
{
    return 1;
}

OUT_OF_LINE static void check_stack(void)
{
    void *frames[8];
    assert(ProfilerGetStackTrace(frames, 2, 0, NULL) == 2);
    assert(frames[1] == __builtin_return_address(0));
    assert(ProfilerGetStackTrace(frames, 8, 1, NULL) > 1);
    assert(frames[0] == __builtin_return_address(0));
}

static void check_context(int number, siginfo_t *info, void *context)
{
    void *frames[8];
    assert(ProfilerGetStackTrace(frames, 8, 3, context) > 2);
    assert(frames[0] == (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
}

static bool call(const char *verb, const char *value)
{
    errno = EDOM;
    if (IS("start")) {
        int has_started = ProfilerStart(value), code = errno;
        dprintf(1, "started %d\n", has_started);
        errno = code;
    } else if (IS("start-filtered")) {
        assert(ProfilerStartWithOptions(value, &(struct ProfilerOptions){take_all}));
    } else if (IS("stop")) {
        ProfilerStop();
    } else if (IS("flush")) {
        ProfilerFlush();
    } else if (IS("state")) {
        struct ProfilerState state;
        ProfilerGetCurrentState(&state);
        ProfilerRegisterThread(), ProfilerDisable(), ProfilerEnable();
        assert(state.enabled == ProfilingIsEnabledForAllThreads());
        assert(!state.enabled || time(NULL) - state.start_time < 100);
        dprintf(1, "state %d '%s' %d, heap %d\n", state.enabled, state.profile_name,
                state.samples_gathered, IsHeapProfilerRunning());
    } else if (IS("stack")) {
        check_stack();
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_sigaction = check_context, .sa_flags = SA_SIGINFO}, NULL);
        raise(SIGUSR1);
    } else if (IS("heap-start")) {
        HeapProfilerStart(value);
    } else if (IS("heap-stop")) {
        HeapProfilerStop();
    } else if (IS("dump")) {
        HeapProfilerDump(value);
    } else if (IS("text")) {
        char *text = GetHeapProfile();
        dprintf(1, "%s", text);
        free(text);
    } else {
        return false;
    }
    assert(errno == EDOM);
    return true;
}
#else
#define call(verb, value) false
#endif

int main(int argc, char **argv)
{
    static pthread_t breeder;
    signal(SIGCHLD, count_child_signal);
    pthread_rwlock_wrlock(&gate);
    for (char **word = argv + 1; *word; word++) {
        char *value = *word, *verb = strsep(&value, "=");
        long number = value ? atol(value) : 0;
        if (call(verb, value))
            continue;
        if (IS("first")) {
            first(number);
        } else if (IS("second")) {
            second(number);
        } else if (IS("keep")) {
            keep(number);
        } else if (IS("churn")) {
            churn(number);
        } else if (IS("release")) {
            while (block_count)
                free(blocks[--block_count]);
        } else if (IS("thread")) {
            add_waiter(number);
        } else if (IS("breed")) {
            pthread_create(&breeder, NULL, breed, (void *)number);
        } else if (IS("join")) {
            is_open = true;
            if (breeder)
                pthread_join(breeder, NULL);
            pthread_rwlock_unlock(&gate);
            for (int i = 0; i < thread_count; i++)
                pthread_join(threads[i], NULL);
            dprintf(1, "joined %d\n", thread_count);
        } else if (IS("fork")) { // the child does the next words, and the parent skips them
            int status;
            if (fork() == 0) {
                word[number + 1] = NULL;
                continue;
            }
            assert(wait(&status) > 0 && status == 0);
            word += number;
        } else if (IS("exec")) {
            *word = argv[0];
            execv(argv[0], word);
        } else if (IS("traces")) {
            dprintf(1, "%d threads, %d descriptors, %d signals, %s\n",
                    count_entries("/proc/self/task"), count_entries("/proc/self/fd"), child_signals,
                    waitpid(-1, NULL, WNOHANG | __WALL) < 0 ? "no child" : "a child");
        } else if (IS("subreaper")) {
            prctl(PR_SET_CHILD_SUBREAPER, 1);
        } else if (IS("pid")) {
            dprintf(1, "%d\n", getpid());
        } else if (IS("raise")) {
            raise(number);
        } else if (IS("sleep")) {
            usleep(number * 1000);
        } else if (IS("await")) {
            while (access(value, F_OK) != 0)
                usleep(10000);
        } else if (IS("copy")) {
            copy(value);
        } else if (IS("chdir")) {
            assert(chdir(value) == 0);
        } else if (IS("close")) {
            close(number);
        } else if (IS("read")) {
            assert(read(0, &number, 1) == 0);
        } else {
            assert(IS("_exit"));
            _exit(0);
        }
    }
}
