// A map that is written anew, at the same size, replaces the names of the one before.
// @stack: cpu 40%-60% main;early;execute;old_code$
// @stack: cpu 40%-60% main;late;execute;new_code$
#include "jit.h"

OUT_OF_LINE static void early(char *code)
{
    announce(open_map(), code, "old_code");
    execute(code, 600);
}

OUT_OF_LINE static void late(char *code)
{
    announce(open_map(), code, "new_code");
    execute(code, 600);
}

int main(void)
{
    char *code = generate();
    early(code);
    late(code);
    return 0;
}
