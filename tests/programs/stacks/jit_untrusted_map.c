// A map that is older than the process is ignored, as is that of the user given as an argument,
// or with "anyone" one that anyone can write.
// @stack: cpu 50% ^_start;**;main;execute;*$
// @stack: cpu 0%-0% planted
#include <sys/stat.h>

#include "jit.h"

int main(int argc, char **argv)
{
    char *code = generate();
    FILE *map = open_map();
    announce(map, code, "planted");
    struct timespec earlier[] = {{time(NULL) - 60}, {time(NULL) - 60}};
    if (argc == 1       ? futimens(fileno(map), earlier)
        : atoi(argv[1]) ? fchown(fileno(map), atoi(argv[1]), -1)
                        : fchmod(fileno(map), 0666))
        return 1;
    execute(code, 500);
    return 0;
}
