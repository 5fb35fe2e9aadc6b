// turnover ROUNDS PAUSE_US LIBRARY...: in each round it loads and unloads a new copy of the next
// library, runs a new copy of itself, and starts a thread. Each of them allocates. The first
// round's block is never freed. With 0 rounds it goes on for ever.
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 16 << 20, TURNS = 1000000, KEPT_FILES = 64 };

static void copy(const char *from, const char *to)
{
    int in = open(from, O_RDONLY), out = creat(to, 0755);
    if (sendfile(out, in, NULL, 1 << 30) <= 0)
        exit(1);
    close(in);
    close(out);
}

static void *allocate(void *unused)
{
    void *volatile block = malloc(BLOCK);
    free(block);
    return NULL;
}

static void use_library(const char *path, long round)
{
    void *library = dlopen(path, RTLD_NOW);
    void *(*enter)(size_t, long) = dlsym(library, "enter");
    void *block = enter(BLOCK, TURNS);
    if (round)
        free(block);
    dlclose(library);
    // Data takes its place, so that the next one does not hide it.
    mmap((void *)((size_t)enter & ~4095ul), 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void run_program(const char *path)
{
    pid_t child = fork();
    if (!child) {
        execl(path, path, NULL);
        _exit(1);
    }
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return allocate(NULL) != NULL;
    static char files[KEPT_FILES][2][64];
    long rounds = atol(argv[1]);
    for (long round = 0; !rounds || round < rounds; round++) {
        char *original = argv[3 + round % (argc - 3)];
        char *library = files[round % KEPT_FILES][0], *program = files[round % KEPT_FILES][1];
        unlink(library);
        unlink(program);
        snprintf(library, sizeof **files, "./%ld-%s", round, basename(original));
        snprintf(program, sizeof **files, "./%ld-program", round);
        copy(original, library);
        use_library(library, round);
        copy("/proc/self/exe", program);
        run_program(program);
        pthread_t thread;
        pthread_create(&thread, NULL, allocate, NULL);
        pthread_join(thread, NULL);
        usleep(atoi(argv[2]));
    }
    return 0;
}
