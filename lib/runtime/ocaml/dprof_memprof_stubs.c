// Turns the stacks of Gc.Memprof into return addresses, and passes its samples to dprof.h.

#define CAML_NAME_SPACE
#include <caml/mlvalues.h>
#include <caml/version.h>

#include "dprof.h"

#ifdef __x86_64__
#include "dprof_memprof_x86_64.h"
#elif defined __aarch64__
#include "dprof_memprof_aarch64.h"
#else
#error "dprof's runtime is for x86-64 and arm64"
#endif

#if OCAML_VERSION < 41200 || (OCAML_VERSION >= 50000 && OCAML_VERSION < 50300)
#error "this needs the Gc.Memprof of OCaml 4.12 to 4.14, or of 5.3 and later"
#endif

// The start of a frame descriptor. OCaml's own headers for it are private, and differ by version.
typedef struct {
    const uint8_t *return_address;
    uint16_t size_and_flags;
} Descriptor;

enum { ALLOCATES = 2, IS_DEBUG_INFO = 2 };

// NULL if the entry holds only a place in the source, as that of a small allocation does.
static const Descriptor *descriptor_at(value stack, size_t index)
{
    uintptr_t slot = (uintptr_t)Long_val(Field(stack, index)) << 1;
    return slot & IS_DEBUG_INFO ? NULL : (const Descriptor *)slot;
}

// Memprof calls back from within a small allocation, so that frame is still on the present stack.
static const Descriptor *find_leaf(value stack, value present)
{
    const Descriptor *leaf = descriptor_at(stack, 0);
    for (size_t i = 0; !leaf && i + 1 < Wosize_val(present); i++) {
        const Descriptor *frame = descriptor_at(present, i);
        if (frame && (frame->size_and_flags & ALLOCATES) && Wosize_val(stack) > 1 &&
            Field(present, i + 1) == Field(stack, 1))
            leaf = frame;
    }
    return leaf;
}

// Gives their number, which is 0 for a stack that cannot be told.
static size_t find_return_addresses(value stack, value present, const void **addresses)
{
    size_t count = Wosize_val(stack);
    for (size_t i = 0; i < count; i++) {
        const Descriptor *frame = i ? descriptor_at(stack, i) : find_leaf(stack, present);
        if (!frame)
            return 0;
        addresses[i] = frame->size_and_flags & ALLOCATES ? after_allocation(frame->return_address)
                                                         : frame->return_address;
    }
    return count;
}

value dprof_memprof_report(value size, value weight, value stack, value present)
{
    // Blocks move, so each gets a number: one that is far from any address in use.
    static intnat last_id = (intnat)1 << 46;
    intnat id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    const void *addresses[Wosize_val(stack) + 1];
    size_t count = find_return_addresses(stack, present, addresses);
    dprof_alloc_sample((void *)id, Long_val(size), Long_val(weight), (void *const *)addresses,
                       count);
    return Val_long(id);
}

value dprof_memprof_free(value id)
{
    dprof_free((void *)Long_val(id));
    return Val_unit;
}

value dprof_memprof_interval(value unit)
{
    (void)unit;
    return Val_long(dprof_heap_interval());
}

value dprof_memprof_snapshot(value label)
{
    dprof_snapshot(String_val(label));
    return Val_unit;
}
