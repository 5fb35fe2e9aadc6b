#include "runtime/dynamic_hooks.h"

#include <sys/auxv.h>

// A stub is
//
//     .word DISTANCE_TO_RECIPE, TAG
//     stp x30, x16, [sp, -16]!         it is entered here
//     adrp x16, hook
//     ldr x16, [x16, :lo12:hook]
//     blr x16
//     ldp x30, x16, [sp], 16
//
// and a thunk, which a return comes to, is `bl hook_return`. That hook pushes the same two words,
// and goes on at the thunk's origin by `ret`, the only jump that needs no landing pad. So the
// unwind rules of all hooks lead straight to the traced function's caller.
//
// A return address is swapped before its function signs it. The quick paths set no flags.
//
// The unwinder tells frames apart by their CFA, and a thunk takes no stack. So its rule puts the
// CFA one byte up, and gives the caller's stack pointer separately.

enum { THUNK_AREA_BITS = 23, THUNK_TABLE_BITS = 19 };

long system_call_keeping_sve(long a, long b, long c, long d, long e, long f, long number);

__attribute__((used)) static void define_hooks(void)
{
    __asm__ volatile(OWN_ENTRY(".cfi_endproc"));
    __asm__ volatile(
        ".macro BEGIN name\n"
        "    .p2align 4\n"
        "    .globl \\name; .hidden \\name; .type \\name, %%function\n"
        "\\name: .cfi_startproc\n"
        "    hint 34\n" // bti c
        ".endm\n"
        ".macro BEGIN_HOOK name\n"
        "    .p2align 4\n"
        "    .globl \\name; .hidden \\name; .type \\name, %%function\n"
        "\\name: .cfi_startproc; .cfi_def_cfa_offset 16; .cfi_offset x30, -16\n"
        "    hint 34\n"
        ".endm\n"
        ".macro END name\n"
        "    .cfi_endproc; .size \\name, . - \\name\n"
        ".endm\n"
        ".macro PUSH_LINK\n"
        "    stp x30, x16, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16\n"
        ".endm\n"
        ".macro POP_LINK\n"
        "    ldp x30, x16, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x30\n"
        ".endm\n"
        ".macro SAVE\n"
        "    stp x0, x1, [sp, -48]!; .cfi_def_cfa_offset 64\n"
        "    stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]\n"
        ".endm\n"
        ".macro RESTORE\n"
        "    ldp x2, x3, [sp, 16]; ldp x4, x5, [sp, 32]\n"
        "    ldp x0, x1, [sp], 48; .cfi_def_cfa_offset 16\n"
        ".endm\n"
        ".macro FIND_OWN to, variable\n"
        "    adrp \\to, :gottprel:\\variable; ldr \\to, [\\to, :gottprel_lo12:\\variable]\n"
        "    mrs x16, tpidr_el0; add \\to, \\to, x16\n"
        ".endm\n"

        // Points x0 at the thread's channels, or goes on at `else` if they are a parent's.
        ".macro FIND_CHANNEL else\n"
        "    FIND_OWN x0, thread_channels\n"
        "    adrp x1, process_identity; ldr x1, [x1, :lo12:process_identity]\n"
        "    ldr x3, [x0, %c[token]]; eor x3, x3, x1; cbnz x3, \\else\n"
        ".endm\n"

        // Adds a CallEvent with the tag in w2, and keeps only x5. If the first channel is open
        // already it goes on at 9, and if that is at its limit, at 8.
        ".macro ADD_EVENT\n"
        "    FIND_CHANNEL 9f\n"
        "    ldr w1, [x0, %c[depth]]; cbnz w1, 9f\n"
        "    mov x1, sp; str x1, [x0, %c[outermost]]\n"
        "    mov w1, 1; str w1, [x0, %c[depth]]\n"
        "    ldr w3, [x0, %c[written]]; ldr w1, [x0, %c[limit]]\n"
        "    sub w1, w3, w1; tbz w1, 31, 8f\n"
        "    ldr w1, [x0, %c[mask]]; and w1, w1, w3\n"
        "    ldr x16, [x0, %c[ring]]; add x1, x16, x1; add x1, x1, %c[records]\n"
        "    prfm pstl1keep, [x1, 1024]\n"
        "    add x4, sp, 64; lsr x4, x4, %c[place_shift]; stp w2, w4, [x1]\n"
        "    mrs x4, cntvct_el0; str x4, [x1, 8]\n"
        "    add w3, w3, 16; str w3, [x0, %c[written]]\n"
        "    stlr w3, [x16]\n"
        "    str wzr, [x0, %c[depth]]\n"
        ".endm\n"

        // These two build a HookFrame and take it down, all but its vectors and x0.
        ".macro EACH_PAIR move\n"
        "    \\move x2, x3, [sp, 144]; \\move x4, x5, [sp, 160]; \\move x6, x7, [sp, 176]\n"
        "    \\move x8, x9, [sp, 192]; \\move x10, x11, [sp, 208]; \\move x12, x13, [sp, 224]\n"
        "    \\move x14, x15, [sp, 240]; \\move x17, x18, [sp, 256]\n"
        "    \\move x29, x30, [sp, 288]\n"
        ".endm\n"
        ".macro SAVE_ALL\n"
        "    sub sp, sp, 304; .cfi_def_cfa_offset 320\n"
        "    stp x0, x1, [sp, 128]; EACH_PAIR stp; .cfi_offset x29, -32\n"
        "    mrs x16, nzcv; str x16, [sp, 272]\n"
        "    add x29, sp, 288\n"
        ".endm\n"
        ".macro RESTORE_ALL\n"
        "    ldr x16, [sp, 272]; msr nzcv, x16\n"
        "    ldr x1, [sp, 136]; EACH_PAIR ldp; .cfi_restore x29\n"
        "    add sp, sp, 304; .cfi_def_cfa_offset 16\n"
        ".endm\n"

        ".macro CALL_WITH_FRAME function\n"
        "    SAVE_ALL\n"
        "    stp q0, q1, [sp]; stp q2, q3, [sp, 32]; stp q4, q5, [sp, 64]; stp q6, q7, [sp, 96]\n"
        "    mov x0, sp; bl \\function\n"
        "    ldr x0, [sp, 128]; RESTORE_ALL\n"
        ".endm\n"

        // Calls builtin_SHAPE with the allocator's own code as a sixth argument. With -fipa-ra a
        // caller keeps values in any register that this code leaves alone, so all are put back.
        ".macro ALLOCATOR_HOOK shape, keeps_x0=0\n"
        "BEGIN_HOOK hook_\\shape\n"
        "    SAVE_ALL\n"
        "    add x5, x30, 8; bl builtin_\\shape\n"
        "    .if \\keeps_x0; ldr x0, [sp, 128]; .endif\n"
        "    RESTORE_ALL; ret\n"
        "END hook_\\shape\n"
        ".endm\n"

        // Makes the stack as it is in a stub.
        ".macro PUSH_ORIGIN\n"
        "    PUSH_LINK; ldur x16, [x30, %c[origin_at] - 4]; str x16, [sp]\n"
        ".endm\n"

        // What a stub does, with the tag at the same distance from where the hook returns to.
        ".macro AS_STUB hook, tag\n"
        "    b 1f; .word \\tag\n"
        "1:  PUSH_LINK; nop; nop; bl \\hook; POP_LINK\n"
        ".endm\n"

        ".pushsection .text.hooks, \"ax\", %%progbits\n"
        "BEGIN_HOOK hook_enter_full; CALL_WITH_FRAME calls_enter; ret; END hook_enter_full\n"
        "BEGIN_HOOK hook_count_full; CALL_WITH_FRAME calls_count; ret; END hook_count_full\n"
        "BEGIN hook_return_full\n"
        "    PUSH_ORIGIN\n"
        ".Lreturn_in_full: CALL_WITH_FRAME calls_return\n"
        "    POP_LINK; ret\n"
        "END hook_return_full\n"
        ".irp shape, MALLOC, MEMALIGN, CALLOC, POSIX_MEMALIGN, REALLOC, REALLOCARRAY, XALLOCX\n"
        "ALLOCATOR_HOOK \\shape\n"
        ".endr\n"
        "ALLOCATOR_HOOK FREE, 1\n"

        "BEGIN_HOOK hook_enter\n"
        "    SAVE\n"
        "    ldur w2, [x30, %c[tag_at]]; ldr x5, [sp, 48]\n"
        "    adrp x0, thunk_code; sub x0, x5, x0; lsr x0, x0, %c[area_bits]; cbz x0, 3f\n"
        "    adrp x1, thunk_table; ldr x1, [x1, :lo12:thunk_table]\n"
        "    ubfx x0, x5, 2, %c[table_bits]; add x0, x1, x0, lsl 4\n"
        "1:  ldp x1, x3, [x0], 16; cbz x1, 9f; eor x1, x1, x5; cbnz x1, 1b\n"
        "    cbz x3, 9f; mov x5, x3\n"
        "    add w2, w2, %c[enter]\n"
        "2:  ADD_EVENT\n"
        "    str x5, [sp, 48]\n"
        "    .cfi_remember_state; RESTORE; ret; .cfi_restore_state\n"
        "3:  add w2, w2, %c[enter_tail]; b 2b\n"
        "8:  str wzr, [x0, %c[depth]]\n"
        "9:  RESTORE; b hook_enter_full\n"
        "END hook_enter\n"

        "BEGIN hook_return\n"
        "    PUSH_ORIGIN; SAVE\n"
        "    mov w2, %c[returned]\n"
        "    ADD_EVENT\n"
        "    .cfi_remember_state; RESTORE; POP_LINK; ret; .cfi_restore_state\n"
        "8:  str wzr, [x0, %c[depth]]\n"
        "9:  RESTORE; b .Lreturn_in_full\n"
        "END hook_return\n"

        // The full hook also closes a scope that was left without a return.
        "BEGIN_HOOK hook_enter_scoped\n"
        "    SAVE; FIND_OWN x0, call_filter\n"
        "    ldr x16, [x0, %c[ceiling]]\n"
        "    RESTORE; cbnz x16, hook_enter_shallow\n"
        "    ret\n"
        "END hook_enter_scoped\n"

        "BEGIN_HOOK hook_enter_shallow\n"
        "    SAVE; FIND_OWN x0, call_filter\n"
        "    ldr x0, [x0, %c[floor]]; add x16, sp, 64; sub x16, x16, x0\n"
        "    RESTORE; tbz x16, 63, hook_enter_full\n"
        "    ret\n"
        "END hook_enter_shallow\n"

        // The exclusive store fails if a signal handler has come between.
        "BEGIN_HOOK hook_count\n"
        "    SAVE\n"
        "    FIND_CHANNEL 9f\n"
        "    cbz x1, 9f\n"
        "    ldur w2, [x30, %c[tag_at]]; ldr x5, [sp, 48]; eor x5, x5, x2, lsl 32\n"
        "    ldr x1, 7f; mul x1, x1, x5; lsr x1, x1, 64 - %c[counter_bits]\n"
        "    ldr x0, [x0, %c[ring]]; add x0, x0, x1, lsl 4\n"
        "    add x0, x0, %c[counters] & ~0xfff; add x0, x0, %c[counters] & 0xfff\n"
        "1:  ldr x1, [x0], 16; cbz x1, 9f; eor x1, x1, x5; cbnz x1, 1b\n"
        "    sub x0, x0, 8\n"
        "2:  ldxr x1, [x0]; add x1, x1, 1; stxr w2, x1, [x0]; cbnz w2, 2b\n"
        "    .cfi_remember_state; RESTORE; ret; .cfi_restore_state\n"
        "9:  RESTORE; b hook_count_full\n"
        "    .p2align 3\n"
        "7:  .quad %c[hash]\n"
        "END hook_count\n"

        "BEGIN traced_nothing; AS_STUB hook_enter, 0; ret; END traced_nothing\n"
        "BEGIN counted_nothing; AS_STUB hook_count, 0; ret; END counted_nothing\n"

        ".irp function, dlopen, dlmopen, dlsym\n"
        "BEGIN unswapped_\\function\n"
        "    AS_STUB hook_enter_full, %c[only_unswaps]\n"
        "    adrp x16, real_\\function; ldr x16, [x16, :lo12:real_\\function]; br x16\n"
        "END unswapped_\\function\n"
        ".endr\n"

        ".arch_extension sve\n"
        ".macro EACH_SCALABLE move\n"
        "    addvl x9, sp, 2\n" FOR_EACH_VECTOR(
            "\\move z\\n, [x9, \\n, mul vl]\n"
            ".if \\n < 16; \\move p\\n, [sp, \\n, mul vl]; .endif") //
        ".endm\n"
        "BEGIN system_call_keeping_sve\n"
        "    stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16; .cfi_offset x30, -8\n"
        "    mov x29, sp; .cfi_def_cfa_register x29\n"
        "    addvl sp, sp, -32; addvl sp, sp, -2\n"
        "    EACH_SCALABLE str\n"
        "    mov x8, x6; svc 0\n"
        "    EACH_SCALABLE ldr\n"
        "    mov sp, x29; ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"
        "    ret\n"
        "END system_call_keeping_sve\n"
        ".popsection\n"

        ".pushsection .bss.thunks, \"aw\", %%nobits\n"
        "    .p2align 16; .globl thunk_code; .hidden thunk_code\n"
        "thunk_code: .cfi_startproc simple\n"
        "    .cfi_def_cfa sp, 1\n"
        "    .cfi_escape 0x16, 31, 2, 0x8f, 0\n" // sp is itself
        // x30 leads into the thunk, and may be signed. With its low and high bits cleared, the
        // return address is saved THUNK_ORIGIN_AT further on.
        "    .cfi_escape 0x10, 30, 14, 0x8e, 0, 0x0e, 256 - %c[thunk_size], 255, 255, 255, 255, "
        "255, 0, 0, 0x1a, 0x23, %c[origin_at]\n"
        "    .skip 1 << %c[area_bits]\n"
        "    .cfi_endproc\n"
        ".popsection"
        :
        : HOOK_CONSTANTS, CONSTANT(area_bits, THUNK_AREA_BITS),
          CONSTANT(table_bits, THUNK_TABLE_BITS));
    __asm__ volatile(OWN_ENTRY(".cfi_startproc"));
}

_Static_assert(offsetof(ProcessIdentity, token) == 0, "as FIND_CHANNEL takes it");
_Static_assert(offsetof(RingHead, written) == 0, "as ADD_EVENT takes it");
_Static_assert(offsetof(HookFrame, fp) == 288 && sizeof(HookFrame) == 320, "as SAVE_ALL builds it");
_Static_assert(sizeof(ThunkEntry) == 16 && sizeof(CallCounter) == 16, "as the hooks index them");
_Static_assert(sizeof thunk_code == 1 << THUNK_AREA_BITS, "likewise");
_Static_assert(THUNK_TABLE_SIZE == 1 << THUNK_TABLE_BITS, "likewise");

int hooks_prepare(void)
{
    enum { HAS_SVE = 1 << 22 };
    if (getauxval(AT_HWCAP) & HAS_SVE)
        careful_system_call = system_call_keeping_sve;
    // Where addresses are narrower, the thunks' unwind rule would leave part of a signature in.
    uint64_t highest_bit = UINT64_C(1) << (ADDRESS_BITS - 1);
    return without_signature(highest_bit) == highest_bit ? 0 : ENOTSUP;
}

#define BRANCH UINT32_C(0x14000000)
#define BRANCH_AND_LINK UINT32_C(0x94000000)

static void write_branch(uint8_t *code, uint32_t kind, void (*target)(void))
{
    uint32_t distance = (uint32_t)((uint64_t)target - (uint64_t)code) >> 2 & 0x03ffffff;
    __atomic_store_n((uint32_t *)code, kind | distance, __ATOMIC_RELAXED);
    code_publish(code, sizeof distance);
}

void thunk_write(uint8_t *code, uint64_t origin, uint8_t result_kind)
{
    code[THUNK_RESULT_KIND_AT] = result_kind;
    __builtin_memcpy(code + THUNK_ORIGIN_AT, &origin, sizeof origin);
    write_branch(code, BRANCH_AND_LINK, result_kind ? hook_return_full : hook_return);
}

bool divert_empty_function(uint8_t *function, void (*hook)(void))
{
    static const uint32_t LANDING_PAD = 0xd503245f, RETURN = 0xd65f03c0;
    if (*(const uint32_t *)function == LANDING_PAD)
        function += sizeof LANDING_PAD;
    uint64_t page_size = getauxval(AT_PAGESZ), page = (uint64_t)function & -page_size;
    if (*(const uint32_t *)function != RETURN ||
        (uint64_t)hook - (uint64_t)function + STUB_JUMP_REACH >= 2 * STUB_JUMP_REACH ||
        system_call(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    write_branch(function, BRANCH, hook);
    system_call(SYS_mprotect, page, page_size, PROT_READ | PROT_EXEC);
    return true;
}
