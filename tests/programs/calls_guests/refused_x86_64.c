// Functions that a jump at their start would break, each in its own way, and a plain one.
#include "refused.h"

#define FUNCTION(name, code)                                                         \
    long name(long);                                                                 \
    __asm__(".pushsection .text; .p2align 4; .type " #name ", @function\n" #name ":" \
            ".cfi_startproc\n" code "\n.cfi_endproc; .size " #name ", . - " #name "; .popsection")

// Each of these counts its argument down, by way of a label two bytes in.
#define COUNT_DOWN "xor %eax, %eax; 1: add $3, %rax; dec %rdi; jg 2f; ret; 2:"
#define IN(section, data) ".pushsection " section "; .p2align 3; 3: " data "; .popsection;"

FUNCTION(by_branch, COUNT_DOWN "jmp 1b");
FUNCTION(by_switch, COUNT_DOWN IN(".rodata", ".long 2b - 3b, 1b - 3b") //
         "lea 3b(%rip), %rcx; movslq 4(%rcx), %rdx; add %rcx, %rdx; jmp *%rdx");
FUNCTION(by_label_table, COUNT_DOWN IN(".data.rel.ro", ".quad 1b") "jmp *3b(%rip)");
FUNCTION(by_label_address, COUNT_DOWN "lea 1b(%rip), %rdx; jmp *%rdx");
FUNCTION(by_label_difference, COUNT_DOWN IN(".rodata", ".long 0, 1b - 2b") //
         "lea 3b(%rip), %rcx; lea 2b(%rip), %rdx; movslq 4(%rcx), %rcx; add %rcx, %rdx; jmp *%rdx");
FUNCTION(by_cold_switch,
         COUNT_DOWN IN(
             ".rodata",
             ".long 1b - 3b") "jmp by_cold_switch.cold\n"
                              ".pushsection .text.unlikely; .type by_cold_switch.cold, @function\n"
                              "by_cold_switch.cold: lea 3b(%rip), %rcx; movslq (%rcx), %rdx; add "
                              "%rcx, %rdx; jmp *%rdx\n"
                              ".size by_cold_switch.cold, . - by_cold_switch.cold; .popsection");
FUNCTION(to_its_start, "1: sub $1000, %rdi; jg 1b; mov %rdi, %rax; ret");
FUNCTION(holds_data, "mov 1f(%rip), %rax; ret; 1: .quad 0x0606060606060606");
FUNCTION(finds_itself, "call 1f; 1: pop %rax; lea 1b(%rip), %rdx; sub %rdx, %rax; ret");
FUNCTION(starts_with_jrcxz, "mov %edi, %ecx; jrcxz 1f; inc %rcx; 1: mov %rcx, %rax; ret");

int main(void)
{
    SHOW(by_branch), SHOW(by_switch), SHOW(by_label_table), SHOW(by_label_address);
    SHOW(by_label_difference), SHOW(by_cold_switch), SHOW(to_its_start), SHOW(holds_data);
    SHOW(finds_itself), SHOW(starts_with_jrcxz), SHOW(reads_caller), SHOW(reads_caller_later);
}
