// Code that is replaced at one address keeps its own name for its own time.
// @stack: cpu 25%-40% main;early;execute;old_code$
// @stack: cpu 25%-40% main;middle;execute;new_code$
// @stack: cpu 25%-40% main;late;execute;Array.clone@3$
#include "jit.h"

#define PHASE(name)                          \
    OUT_OF_LINE static void name(char *code) \
    {                                        \
        execute(code, 330);                  \
    }

PHASE(early)
PHASE(middle)
PHASE(late)

int main(void)
{
    char *code = generate();
    FILE *map = open_map();
    announce(map, code, "old_code");
    early(code);
    announce(map, code, "new_code");
    middle(code);
    announce(map, code, "Array.clone@3");
    late(code);
    return 0;
}
