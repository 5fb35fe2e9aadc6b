#pragma once

#include <elf.h>
#include <ucontext.h>

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 4096 };

// Of a program's addresses, unless it asks the kernel for higher ones.
enum { ADDRESS_BITS = 47 };

enum {
    RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
    RELOCATION_WORD = R_X86_64_64,
};

static inline long machine_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define CALLER_OF_THIS_FRAME() caller_of_frame(__builtin_frame_address(0))

static inline Caller caller_of_frame(const uint64_t *frame)
{
    return (Caller){frame[1], (uint64_t)(frame + 2), frame[0]};
}

// Where the ucontext_t lies on the stack at a signal's trampoline, and where its registers end.
enum {
    SIGNAL_CONTEXT_AT = 0,
    SIGNAL_FRAME_SIZE = __builtin_offsetof(ucontext_t, uc_mcontext) + sizeof(gregset_t)
};

static inline Caller caller_of_signal(const void *context)
{
    const greg_t *saved = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return (Caller){(uint64_t)saved[REG_RIP], (uint64_t)saved[REG_RSP], (uint64_t)saved[REG_RBP]};
}

// The registers at a traced function's entry or return, as the full hooks save them.
typedef struct {
    uint8_t vectors[8][16];
    uint64_t arguments[6]; // in the order of the calling convention, so a result's rdx is the third
    uint64_t result;       // rax
    uint64_t scratch[2];
    uint64_t fp;
    const uint8_t *from;     // where the hook returns to, in the stub or the thunk
    uint64_t return_address; // only at an entry; the arguments on the stack follow
} HookFrame;

// The first two are from HookFrame.from, the others from the start of a thunk.
enum { STUB_TAG_AT = 3, STUB_RECIPE_AT = 10, THUNK_RESULT_KIND_AT = 12, THUNK_ORIGIN_AT = 16 };

// Where the function's return address lies, or lay.
static inline uint64_t hook_place(const HookFrame *frame, bool is_entry)
{
    return is_entry ? (uint64_t)&frame->return_address : (uint64_t)&frame->from;
}

// Where that word of the arguments on the stack lies, at an entry.
static inline uint64_t hook_stack_argument(const HookFrame *frame, uint64_t index)
{
    return hook_place(frame, true) + (index + 1) * sizeof(uint64_t);
}

// Copies a result that is on the x87 stack, and gives its size. It is 0 if that stack is empty,
// since to read it then would raise an exception.
static inline uint64_t hook_copy_long_double(const HookFrame *frame, uint8_t *out)
{
    enum { CLASS_BITS = 0x4500, EMPTY = 0x4100, SIZE = 10 };
    uint16_t status;
    __asm__ volatile("fxam; fnstsw %0" : "=a"(status));
    if ((status & CLASS_BITS) == EMPTY)
        return 0;
    __asm__ volatile("fstpt %0; fldt %0" : "=m"(*(uint8_t(*)[SIZE])out));
    return SIZE;
}

// As much of them as the runtime's own arithmetic can change.
typedef struct {
    uint8_t bytes[16][16];
} VectorRegisters;

#define FOR_EACH_VECTOR(instruction) \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n" instruction "\n.endr"

static inline void vector_registers_save(VectorRegisters *to)
{
    __asm__ volatile(FOR_EACH_VECTOR("movups %%xmm\\n, 16 * \\n(%1)")
                     : "=m"(*to)
                     : "r"(to)
                     : "memory");
}

static inline void vector_registers_restore(const VectorRegisters *from)
{
    __asm__ volatile(FOR_EACH_VECTOR("movups 16 * \\n(%0), %%xmm\\n") : : "r"(from) : "memory");
}

// Stubs must lie this near to all of their module, and to its code.
#define STUB_REACH (UINT64_C(1) << 31)
#define STUB_JUMP_REACH STUB_REACH

// A distance in a plan, after what it leads to has moved by `shift`.
static inline void shift_distance(uint8_t *field, uint64_t shift)
{
    uint32_t distance;
    __builtin_memcpy(&distance, field, sizeof distance);
    distance += (uint32_t)shift;
    __builtin_memcpy(field, &distance, sizeof distance);
}
