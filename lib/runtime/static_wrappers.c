// The allocator functions of libdprof.a, which the linker's --wrap puts in place.

#include "abi/allocators.h"
#include "runtime/shapes.h"

#define AS_WRAPPER(name, shape)                                                        \
    extern const char real_##name[] __asm__("__real_" #name);                          \
    static Word wrap_##name SHAPE_##shape(real_##name)                                 \
        EXPORTED extern __typeof__(wrap_##name) export_##name __asm__("__wrap_" #name) \
            __attribute__((alias("wrap_" #name)));
STANDARD_ALLOCATORS(AS_WRAPPER)
