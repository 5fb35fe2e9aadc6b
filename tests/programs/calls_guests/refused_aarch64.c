// Functions that a jump at their start would break, each in its own way, and a plain one.
#include "../calls/assembly_aarch64.h"
#include "refused.h"

FUNCTION(to_its_start, "1: subs x0, x0, 1000; b.gt 1b; ret");
FUNCTION(holds_data, "nop; ldr x0, 1f; ret; 1: .quad 0x0606060606060606");
FUNCTION(finds_itself, "mov x1, x30; bl 1f; 1: adr x0, 1b; sub x0, x30, x0; ret x1");
FUNCTION(starts_with_literal, "ldr w0, 1f; ret; 1: nop");
FUNCTION(keeps_link_aside, "mov x15, x30; bl step; ret x15");

int main(void)
{
    SHOW(to_its_start), SHOW(holds_data), SHOW(finds_itself), SHOW(starts_with_literal);
    SHOW(keeps_link_aside), SHOW(reads_caller), SHOW(reads_caller_later);
}
