// The allocator functions of libdprof.a, which the linker's --wrap puts in place.

#include <errno.h>
#include <pthread.h>

#include "abi/allocators.h"
#include "runtime/libc.h"
#include "runtime/shapes.h"

extern const char program_start[] __asm__("__executable_start"), program_end[] __asm__("_end");
extern const char dprof_is_preloaded[] IF_PRESENT;
extern const char mallctl[] IF_PRESENT, tc_malloc[] IF_PRESENT, mi_malloc[] IF_PRESENT;

// jemalloc lacks it, and asking for it would bring in libc's malloc as well.
extern const char real_pvalloc[] __asm__("__real_pvalloc") IF_PRESENT;

// libc.c asks for these weakly, for which the linker takes nothing from an archive.
__attribute__((used)) static const void *const wanted[] = {pthread_atfork, pthread_getcpuclockid};

INLINED bool is_in_program(const char *code)
{
    return (Word)code - (Word)program_start < (Word)program_end - (Word)program_start;
}

static Word map_unseen(Word a, Word b, Word c, Word d, Word e, Word f)
{
    long result = system_call(SYS_mmap, a, b, c, d, e, f);
    if (system_mapping(result) || !result)
        return (Word)result;
    errno = (int)-result;
    return (Word)MAP_FAILED;
}

// The function to jump to if this call is not to be reported here; otherwise NULL.
INLINED AnyFunction *bypass(const char *real, bool maps)
{
    // In a dynamic program, a call that leaves the executable goes on to libdprof.so.
    bool is_seen_later = dprof_is_preloaded && !is_in_program(real);
    // --wrap catches such an allocator's own mappings, and nothing tells them from the program's.
    if (maps && (is_in_program(mallctl) || is_in_program(tc_malloc) || is_in_program(mi_malloc)))
        return is_seen_later ? map_unseen : LONG(real);
    return is_seen_later ? LONG(real) : NULL;
}

// Every call is a jump, so that the program stays the caller.
#define AS_WRAPPER(name, shape)                                                      \
    extern const char real_##name[] __asm__("__real_" #name);                        \
    NOT_INLINED static Word report_##name SHAPE_##shape(real_##name)                 \
        EXPORTED AnyFunction wrap_##name __asm__("__wrap_" #name);                   \
    Word wrap_##name(Word a, Word b, Word c, Word d, Word e, Word f)                 \
    {                                                                                \
        AnyFunction *other = bypass(real_##name, !__builtin_strcmp(#shape, "MMAP")); \
        return (other ? other : LONG(report_##name))(a, b, c, d, e, f);              \
    }
STANDARD_ALLOCATORS(AS_WRAPPER)
