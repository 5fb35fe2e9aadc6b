// The map is written only as the process ends, perhaps over an earlier one, as Java does it.
// @variant: once FLAGS=
// @variant: rewritten FLAGS=-DREWRITTEN
// @build: cc -O2 -g $FLAGS -o prog "$SRC"
// @stack: cpu 90% ^_start;**;main;execute;named at last$
#include "jit.h"

int main(void)
{
    char *code = generate();
#ifdef REWRITTEN
    announce(open_map(), code + 64, "other code");
#endif
    execute(code, 400);
    FILE *map = open_map();
    announce(map, code, "named at last");
    announce(map, code + 64, "other code");
    return 0;
}
