#pragma once

#include <elf.h>
#include <signal.h>
#include <ucontext.h>

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 64 << 10 };

// Of a program's addresses, unless it asks the kernel for higher ones.
enum { ADDRESS_BITS = 48 };

enum {
    RELOCATION_CALL = R_AARCH64_JUMP_SLOT,
    RELOCATION_ADDRESS = R_AARCH64_GLOB_DAT,
    RELOCATION_WORD = R_AARCH64_ABS64,
};

// The kernel discards what SVE adds to the vector registers, and a traced function may be using
// that. So where there is SVE and calls are traced, this makes the system calls.
extern long (*careful_system_call)(long a, long b, long c, long d, long e, long f, long number);

static inline long machine_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (careful_system_call)
        return careful_system_call(a, b, c, d, e, f, number);
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

// The frame record may lie anywhere in the frame, and so does not tell where that ends.
#if __has_builtin(__builtin_sponentry)
#define CALLERS_STACK() __builtin_sponentry()
#else
#define CALLERS_STACK() __builtin_dwarf_cfa()
#endif

#define CALLER_OF_THIS_FRAME() caller_of_frame(__builtin_frame_address(0), CALLERS_STACK())

static inline Caller caller_of_frame(const uint64_t *record, const void *sp)
{
    return (Caller){without_signature(record[1]), (uint64_t)sp, record[0]};
}

// Where the ucontext_t lies on the stack at a signal's trampoline, and where its registers end.
enum {
    SIGNAL_CONTEXT_AT = sizeof(siginfo_t),
    SIGNAL_FRAME_SIZE = SIGNAL_CONTEXT_AT + __builtin_offsetof(ucontext_t, uc_mcontext.pstate),
};

static inline Caller caller_of_signal(const void *context)
{
    const mcontext_t *saved = &((const ucontext_t *)context)->uc_mcontext;
    return (Caller){saved->pc, saved->sp, saved->regs[29], {saved->regs[30]}};
}

// The registers at a traced function's entry or return, as the full hooks save them.
typedef struct {
    uint8_t vectors[8][16];
    union {
        uint64_t arguments[8];
        uint64_t result;
    };
    uint64_t scratch[10], flags, padding;
    uint64_t fp;
    const uint8_t *from; // in the stub or the thunk
    uint64_t return_address;
    uint64_t x16; // the arguments on the stack follow
} HookFrame;

// The first two are from HookFrame.from, the others from the start of a thunk.
enum { STUB_TAG_AT = -20, STUB_RECIPE_AT = -24, THUNK_RESULT_KIND_AT = 12, THUNK_ORIGIN_AT = 16 };

// The caller's stack pointer. A function that calls another has to save its return address first,
// so the places of nested calls differ all the same.
static inline uint64_t hook_place(const HookFrame *frame, bool is_entry)
{
    return (uint64_t)(frame + 1);
}

// Where that word of the arguments on the stack lies, at an entry.
static inline uint64_t hook_stack_argument(const HookFrame *frame, uint64_t index)
{
    return hook_place(frame, true) + index * sizeof(uint64_t);
}

// Copies such a result, and gives its size.
static inline uint64_t hook_copy_long_double(const HookFrame *frame, uint8_t *out)
{
    __builtin_memcpy(out, frame->vectors[0], sizeof frame->vectors[0]);
    return sizeof frame->vectors[0];
}

typedef struct {
    _Alignas(16) uint8_t bytes[32][16];
} VectorRegisters;

#define FOR_EACH_VECTOR(instruction)                                                         \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, " \
    "22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n" instruction "\n.endr\n"

static inline void vector_registers_save(VectorRegisters *to)
{
    __asm__ volatile(FOR_EACH_VECTOR("str q\\n, [%1, 16 * \\n]") : "=m"(*to) : "r"(to) : "memory");
}

static inline void vector_registers_restore(const VectorRegisters *from)
{
    __asm__ volatile(FOR_EACH_VECTOR("ldr q\\n, [%0, 16 * \\n]") : : "r"(from) : "memory");
}

// Stubs must lie this near to all of their module, and to its code.
#define STUB_REACH (UINT64_C(1) << 32)
#define STUB_JUMP_REACH (UINT64_C(1) << 27)

// A distance in a plan, after what it leads to has moved by `shift`, which is whole pages. It is
// part of a b, a bl or an adrp.
static inline void shift_distance(uint8_t *field, uint64_t shift)
{
    uint32_t word;
    __builtin_memcpy(&word, field, sizeof word);
    if ((word & 0x9f000000) == 0x90000000) {
        uint32_t pages = ((word >> 3 & 0x1ffffc) | (word >> 29 & 3)) + (uint32_t)(shift >> 12);
        word = (word & 0x9f00001f) | (pages & 3) << 29 | (pages & 0x1ffffc) << 3;
    } else {
        word = (word & 0xfc000000) | ((word + (uint32_t)(shift >> 2)) & 0x03ffffff);
    }
    __builtin_memcpy(field, &word, sizeof word);
}
