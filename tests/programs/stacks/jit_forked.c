// A forked child has its parent's names, except for the code that it names itself.
// @stack: cpu 35%-65% main;inheriting;execute;parent_code$
// @stack: cpu 35%-65% main;replacing;execute;child_code$
// @after: rm -f "/tmp/perf-$(cat child).map"
#include <sys/wait.h>

#include "jit.h"

OUT_OF_LINE static void inheriting(char *code)
{
    execute(code, 300);
}

OUT_OF_LINE static void replacing(char *code)
{
    announce(open_map(), code, "child_code");
    execute(code, 300);
}

int main(void)
{
    char *code = generate();
    announce(open_map(), code, "parent_code");
    if (fork() == 0) {
        inheriting(code);
        _exit(0);
    }
    pid_t child = fork();
    if (child == 0) {
        replacing(code);
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    FILE *file = fopen("child", "w");
    return !file || fprintf(file, "%d\n", child) < 0;
}
