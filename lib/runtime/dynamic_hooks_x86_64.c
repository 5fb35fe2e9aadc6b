#include "runtime/dynamic_hooks.h"

#include <string.h>

// A stub is
//
//     call *hook(%rip)
//     nopl TAG(%rax)
//     nopl DISTANCE_TO_RECIPE(%rax)    only with TAG_HAS_RECIPE
//
// and a thunk, which a return comes to,
//
//     call hook_return
//     jmp *origin(%rip)
//
// The flags are dead at both places, as is the stack below the return address.
//
// The unwinder tells frames apart by their CFA, and a thunk takes no stack. So its rule puts the
// CFA one byte up, and gives the caller's stack pointer separately.

__attribute__((used)) static void define_hooks(void)
{
    __asm__ volatile(OWN_ENTRY(".cfi_endproc"));
    __asm__ volatile(
        ".macro BEGIN name\n"
        "    .p2align 5\n"
        "    .globl \\name; .hidden \\name; .type \\name, @function\n"
        "\\name: .cfi_startproc\n"
        ".endm\n"
        ".macro END name\n"
        "    .cfi_endproc; .size \\name, . - \\name\n"
        ".endm\n"
        ".macro SAVE registers:vararg\n"
        "    .irp register, \\registers\n"
        "    push %%\\register; .cfi_adjust_cfa_offset 8\n"
        "    .endr\n"
        ".endm\n"
        ".macro RESTORE registers:vararg\n"
        "    .irp register, \\registers\n"
        "    pop %%\\register; .cfi_adjust_cfa_offset -8\n"
        "    .endr\n"
        ".endm\n"

        // Points rcx at the thread's channels, or goes on at `else` if they are a parent's.
        ".macro FIND_CHANNEL else\n"
        "    mov thread_channels@gottpoff(%%rip), %%rcx\n"
        "    mov process_identity(%%rip), %%rax\n"
        "    cmp %%fs:%c[token](%%rcx), %%rax; jne \\else\n"
        ".endm\n"

        // Adds a CallEvent with the tag in esi and the place at `slot`. It uses rax, rcx, rdx and
        // rdi. If the first channel is open already, or at its limit, it goes on at `else`.
        ".macro ADD_EVENT slot, else\n"
        "    FIND_CHANNEL \\else\n"
        "    cmpl $0, %%fs:%c[depth](%%rcx); jne \\else\n"
        "    mov %%rsp, %%fs:%c[outermost](%%rcx)\n"
        "    movl $1, %%fs:%c[depth](%%rcx)\n"
        "    mov %%fs:%c[written](%%rcx), %%edi\n"
        "    cmp %%fs:%c[limit](%%rcx), %%edi; jns 8f\n"
        "    and %%fs:%c[mask](%%rcx), %%edi\n"
        "    add %%fs:%c[ring](%%rcx), %%rdi\n"
        "    prefetchw %c[records] + 1024(%%rdi)\n"
        "    rdtsc\n"
        "    mov %%eax, %c[records] + 8(%%rdi)\n"
        "    mov %%edx, %c[records] + 12(%%rdi)\n"
        "    lea \\slot, %%rax; shr $%c[place_shift], %%rax\n"
        "    mov %%esi, %c[records](%%rdi)\n"
        "    mov %%eax, %c[records] + 4(%%rdi)\n"
        "    mov %%fs:%c[written](%%rcx), %%eax; add $16, %%eax\n"
        "    mov %%fs:%c[ring](%%rcx), %%rdi\n"
        "    mov %%eax, %%fs:%c[written](%%rcx)\n"
        "    mov %%eax, %c[published](%%rdi)\n"
        "    movl $0, %%fs:%c[depth](%%rcx)\n"
        ".endm\n"

        // Builds a HookFrame, and calls `function` with it.
        ".macro FULL_HOOK name, function\n"
        "BEGIN \\name\n"
        "    SAVE rbp; .cfi_offset rbp, -16\n"
        "    mov %%rsp, %%rbp; .cfi_def_cfa_register rbp\n"
        "    .irp register, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi\n"
        "    push %%\\register\n"
        "    .endr\n"
        "    add $-128, %%rsp\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movups %%xmm\\n, 16 * \\n(%%rsp)\n"
        "    .endr\n"
        "    mov %%rsp, %%rdi; and $-16, %%rsp\n"
        "    call \\function\n"
        "    lea -72(%%rbp), %%rsp\n"
        "    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11, rbp\n"
        "    pop %%\\register\n"
        "    .endr\n"
        "    .cfi_def_cfa rsp, 8; .cfi_restore rbp\n"
        "    ret\n"
        "END \\name\n"
        ".endm\n"

        // Calls builtin_SHAPE with the allocator's own code as a sixth argument. With -fipa-ra a
        // caller keeps values in any register that this code leaves alone, so all are put back.
        // To keep a result, `old_rax` names another register. Unwinders skip the stub.
        ".macro ALLOCATOR_HOOK shape, old_rax\n"
        "BEGIN hook_\\shape\n"
        "    .cfi_def_cfa_offset 16\n"
        "    SAVE rcx, rdx, rsi, rdi, r8, r9, r10, r11, rax, rax\n"
        "    mov 80(%%rsp), %%r9; inc %%r9\n"
        "    call builtin_\\shape\n"
        "    RESTORE \\old_rax, \\old_rax, r11, r10, r9, r8, rdi, rsi, rdx, rcx\n"
        "    ret\n"
        "END hook_\\shape\n"
        ".endm\n"

        ".pushsection .text.hooks, \"ax\", @progbits\n"
        "FULL_HOOK hook_enter_full, calls_enter\n"
        "FULL_HOOK hook_return_full, calls_return\n"
        "FULL_HOOK hook_count_full, calls_count\n"
        ".irp shape, MALLOC, MEMALIGN, CALLOC, POSIX_MEMALIGN, REALLOC, REALLOCARRAY, XALLOCX\n"
        "ALLOCATOR_HOOK \\shape, r11\n"
        ".endr\n"
        "ALLOCATOR_HOOK FREE, rax\n"

        "BEGIN hook_enter\n"
        "    SAVE rax, rcx, rdx, rsi, rdi, r8\n"
        "    mov 48(%%rsp), %%rsi; mov %c[tag_at](%%rsi), %%esi\n"
        "    mov 56(%%rsp), %%r8\n"
        "    lea thunk_code(%%rip), %%rax; neg %%rax; add %%r8, %%rax\n"
        "    cmp $%c[thunks_size], %%rax; jb 3f\n"
        "    lea (, %%r8, 4), %%eax; and $(%c[table_size] - 1) * 16, %%eax\n"
        "    add thunk_table(%%rip), %%rax\n"
        "1:  cmp (%%rax), %%r8; jne 4f\n"
        "    mov 8(%%rax), %%r8; test %%r8, %%r8; jz 9f\n"
        "    or $%c[enter], %%esi\n"
        "2:  ADD_EVENT 56(%%rsp), 9f\n"
        "    mov %%r8, 56(%%rsp)\n"
        "    .cfi_remember_state\n"
        "    RESTORE r8, rdi, rsi, rdx, rcx, rax; ret\n"
        "    .cfi_restore_state\n"
        "3:  or $%c[enter_tail], %%esi; jmp 2b\n"
        "4:  cmpq $0, (%%rax); lea 16(%%rax), %%rax; jne 1b\n"
        "    jmp 9f\n"
        "8:  movl $0, %%fs:%c[depth](%%rcx)\n"
        "9:  RESTORE r8, rdi, rsi, rdx, rcx, rax; jmp hook_enter_full\n"
        "END hook_enter\n"

        "BEGIN hook_return\n"
        "    SAVE rax, rcx, rdx, rsi, rdi\n"
        "    mov $%c[returned], %%esi\n"
        "    ADD_EVENT 40(%%rsp), 9f\n"
        "    .cfi_remember_state\n"
        "    RESTORE rdi, rsi, rdx, rcx, rax; ret\n"
        "    .cfi_restore_state\n"
        "8:  movl $0, %%fs:%c[depth](%%rcx)\n"
        "9:  RESTORE rdi, rsi, rdx, rcx, rax; jmp hook_return_full\n"
        "END hook_return\n"

        // The full hook also closes a scope that was left without a return.
        "BEGIN hook_enter_scoped\n"
        "    SAVE rax\n"
        "    mov call_filter@gottpoff(%%rip), %%rax\n"
        "    cmpq $0, %%fs:%c[ceiling](%%rax)\n"
        "    RESTORE rax; jne hook_enter_shallow\n"
        "    ret\n"
        "END hook_enter_scoped\n"

        "BEGIN hook_enter_shallow\n"
        "    SAVE rax\n"
        "    mov call_filter@gottpoff(%%rip), %%rax\n"
        "    mov %%fs:%c[floor](%%rax), %%rax; sub $16, %%rax; cmp %%rax, %%rsp\n"
        "    RESTORE rax; jge hook_enter_full\n"
        "    ret\n"
        "END hook_enter_shallow\n"

        // One instruction counts, so a signal handler cannot come between.
        "BEGIN hook_count\n"
        "    SAVE rax, rcx, rdx\n"
        "    FIND_CHANNEL 9f\n"
        "    test %%rax, %%rax; jz 9f\n"
        "    mov 24(%%rsp), %%rax; mov %c[tag_at](%%rax), %%eax\n"
        "    shl $32, %%rax; xor 32(%%rsp), %%rax\n"
        "    movabs %[hash], %%rdx; imul %%rax, %%rdx\n"
        "    shr $64 - %c[counter_bits], %%rdx; shl $4, %%rdx\n"
        "    add %%fs:%c[ring](%%rcx), %%rdx\n"
        "1:  cmp %c[counters](%%rdx), %%rax; jne 2f\n"
        "    incq %c[counters] + 8(%%rdx)\n"
        "    .cfi_remember_state\n"
        "    RESTORE rdx, rcx, rax; ret\n"
        "    .cfi_restore_state\n"
        "2:  cmpq $0, %c[counters](%%rdx); lea 16(%%rdx), %%rdx; jne 1b\n"
        "9:  RESTORE rdx, rcx, rax; jmp hook_count_full\n"
        "END hook_count\n"

        "BEGIN traced_nothing\n"
        "    call hook_enter; .byte 0x0f, 0x1f, 0x80; .long 0; ret\n"
        "END traced_nothing\n"
        "BEGIN counted_nothing\n"
        "    call hook_count; .byte 0x0f, 0x1f, 0x80; .long 0; ret\n"
        "END counted_nothing\n"

        ".irp function, dlopen, dlmopen, dlsym\n"
        "BEGIN unswapped_\\function\n"
        "    call hook_enter_full; .byte 0x0f, 0x1f, 0x80; .long %c[only_unswaps]\n"
        "    jmp *real_\\function(%%rip)\n"
        "END unswapped_\\function\n"
        ".endr\n"
        ".popsection\n"

        ".pushsection .bss.thunks, \"aw\", @nobits\n"
        "    .p2align 12; .globl thunk_code; .hidden thunk_code\n"
        "thunk_code: .cfi_startproc simple\n"
        "    .cfi_def_cfa rsp, 1\n"
        "    .cfi_escape 0x16, 7, 2, 0x77, 0\n" // rsp is itself
        // The return address is saved at (rip & -THUNK_SIZE) + THUNK_ORIGIN_AT.
        "    .cfi_escape 0x10, 16, 7, 0x80, 0, 0x09, 256 - %c[thunk_size], 0x1a, 0x23, "
        "%c[origin_at]\n"
        "    .skip %c[thunks_size]\n"
        "    .cfi_endproc\n"
        ".popsection"
        :
        : HOOK_CONSTANTS, CONSTANT(published, offsetof(RingHead, written)),
          CONSTANT(thunks_size, sizeof thunk_code), CONSTANT(table_size, THUNK_TABLE_SIZE));
    __asm__ volatile(OWN_ENTRY(".cfi_startproc"));
}

_Static_assert(offsetof(ProcessIdentity, token) == 0, "as FIND_CHANNEL takes it");
_Static_assert(offsetof(HookFrame, fp) == 128 + 72, "as FULL_HOOK builds it");
_Static_assert(sizeof(ThunkEntry) == 16 && sizeof(CallCounter) == 16, "as the hooks index them");

int hooks_prepare(void)
{
    return 0;
}

void thunk_write(uint8_t *code, uint64_t origin, uint8_t result_kind)
{
    enum { CALL_SIZE = 5, JUMP_SIZE = 6 };
    void (*hook)(void) = result_kind ? hook_return_full : hook_return;
    struct __attribute__((packed, may_alias)) {
        uint8_t call;
        int32_t to_hook;
        uint8_t jump[2];
        int32_t to_origin;
        uint8_t trap, result_kind, padding[3];
        uint64_t origin;
    } *thunk = (void *)code;
    _Static_assert(offsetof(typeof(*thunk), origin) == THUNK_ORIGIN_AT, "where unwinders look");
    _Static_assert(offsetof(typeof(*thunk), result_kind) == THUNK_RESULT_KIND_AT, "likewise");
    *thunk = (typeof(*thunk)){0xe8,
                              (int32_t)((uint64_t)hook - (uint64_t)code - CALL_SIZE),
                              {0xff, 0x25},
                              THUNK_ORIGIN_AT - CALL_SIZE - JUMP_SIZE,
                              0xcc,
                              result_kind,
                              .origin = origin};
}

bool divert_empty_function(uint8_t *function, void (*hook)(void))
{
    enum { RETURN = 0xc3, JUMP = 0xe9, JUMP_SIZE = 5, ALIGNMENT = 16 };
    if (memcmp(function, "\xf3\x0f\x1e\xfa", 4) == 0) // endbr64
        function += 4;
    bool is_padded = (uint64_t)function % ALIGNMENT + JUMP_SIZE <= ALIGNMENT &&
                     (function[1] == 0x66 || function[1] == 0x90 || function[1] == 0xcc ||
                      (function[1] == 0x0f && function[2] == 0x1f));
    int64_t distance = (int64_t)((uint64_t)hook - (uint64_t)function - JUMP_SIZE);
    uint64_t page = (uint64_t)function & -(uint64_t)SMALLEST_PAGE;
    if (*function != RETURN || !is_padded || distance != (int32_t)distance ||
        system_call(SYS_mprotect, page, SMALLEST_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    memcpy(function + 1, &distance, sizeof(int32_t));
    __atomic_store_n(function, JUMP, __ATOMIC_RELEASE);
    system_call(SYS_mprotect, page, SMALLEST_PAGE, PROT_READ | PROT_EXEC);
    return true;
}
