// Each kind of instruction that depends on its place works as before when it comes first.
// @machine: aarch64
// @variant: pie FLAGS=
// @variant: no-pie FLAGS="-fno-pie -no-pie"
// @build: cc -O2 -g $FLAGS -o prog "$SRC"
// @total: calls 44 0% main;by_*$
// @total: calls 4 0% main;by_b;step$
// @total: calls 4 0% main;by_br;step$
// @total: calls 4 0% main;with_flags;by_condition$
// @total: calls 4 0% main;step$
#include "assembly_aarch64.h"
#include "traced.h"

long number = 1234;
char far_beyond_any_branch[200 << 20];

#define EITHER "1f; mov x0, 10; ret; 1: mov x0, 20; ret"

FUNCTION(by_adr, "adr x1, number; ldr x0, [x1]; ret");
FUNCTION(by_adrp, "adrp x16, number; ldr x0, [x16, :lo12:number]; ret");
FUNCTION(by_b, "b step");
FUNCTION(by_br, "br x1");
FUNCTION(by_cbz, "cbz x0, " EITHER);
FUNCTION(by_cbnz, "cbnz w0, " EITHER);
FUNCTION(by_tbz, "tbz x0, 63, " EITHER);
FUNCTION(by_tbnz, "tbnz w0, 0, " EITHER);
FUNCTION(by_condition, "b.lt " EITHER);
FUNCTION(with_flags, "cmp x0, 1; b by_condition");
FUNCTION(by_ret, "ret");
FUNCTION(by_signing, "hint 25; add x0, x0, 1; hint 29; ret");
FUNCTION(by_loop_head, "mov x1, 0; 1: add x1, x1, 3; subs x0, x0, 1; b.gt 1b; mov x0, x1; ret");

int main(void)
{
    long (*const functions[])(long) = {by_adr,     by_adrp, by_b,       by_br,
                                       by_cbz,     by_cbnz, by_tbz,     by_tbnz,
                                       with_flags, by_ret,  by_signing, by_loop_head};
    for (long value = -1; value < 3; value++) {
        for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
            printf("%ld ", ((long (*)(long, void *))functions[i])(value, step));
        printf("%ld\n", step(value));
    }
}
