// The allocator functions of libdprof.so.

#include <errno.h>

#include "abi/allocators.h"
#include "runtime/dynamic_binding.h"
#include "runtime/loaded.h"
#include "runtime/process.h"
#include "runtime/rule_cache.h"
#include "runtime/shapes.h"

#define WRAPPED_STANDARD(X) STANDARD_ALLOCATORS(X) X(dlclose, DLCLOSE)

#define AS_INDEX(name, shape) INDEX_##name,
enum { WRAPPED_STANDARD(AS_INDEX) FURTHER_ALLOCATORS(AS_INDEX) BINDING_COUNT };
_Static_assert((int)BINDING_COUNT <= MOST_BINDINGS, "all fit");

static void set_up(void);
static Code *real[BINDING_COUNT];
#define REAL(name) __atomic_load_n(&real[INDEX_##name], __ATOMIC_RELAXED)

// Other libraries allocate before the runtime's constructors run. So that the usual path need not
// check for that, each real function starts out as one that finds them all.
#define AS_STAND_IN(name, shape)                                             \
    static Word first_##name(Word a, Word b, Word c, Word d, Word e, Word f) \
    {                                                                        \
        set_up();                                                            \
        if (REAL(name) == (Code *)first_##name)                              \
            __builtin_trap();                                                \
        return LONG(REAL(name))(a, b, c, d, e, f);                           \
    }
WRAPPED_STANDARD(AS_STAND_IN)

#define AS_FIRST_REAL(name, shape) (Code *)first_##name,
static Code *real[BINDING_COUNT] = {WRAPPED_STANDARD(AS_FIRST_REAL)};

// dlopen is left alone, since it goes by its caller's RPATH.
static Word watch_unloading(Word handle, ShortFunction *unload)
{
    uint64_t before = loaded_unload_count();
    rule_cache_begin_unloading();
    Word result = unload(handle, 0, 0);
    rule_cache_end_unloading(loaded_unload_count() != before);
    return result;
}
#define SHAPE_DLCLOSE(real) SHAPE_GIVING(watch_unloading(a, SHORT(real)))

#define AS_WRAPPER(name, shape) static Word wrap_##name SHAPE_##shape(REAL(name))
WRAPPED_STANDARD(AS_WRAPPER)
FURTHER_ALLOCATORS(AS_WRAPPER)

#define AS_EXPORT(name, shape)                                           \
    EXPORTED extern __typeof__(wrap_##name) export_##name __asm__(#name) \
        __attribute__((alias("wrap_" #name)));
WRAPPED_STANDARD(AS_EXPORT)

#define AS_STANDARD_BINDING(name, shape) {#name, (Code *)wrap_##name, true},
#define AS_FURTHER_BINDING(name, shape) {#name, (Code *)wrap_##name, false},
static const Binding bindings[] = {WRAPPED_STANDARD(AS_STANDARD_BINDING)
                                       FURTHER_ALLOCATORS(AS_FURTHER_BINDING)};

// The first call comes before there is a second thread, since starting one allocates.
__attribute__((constructor)) static void set_up(void)
{
    static bool has_begun;
    if (has_begun)
        return;
    has_begun = true;
    int saved = errno;
    binding_find_real(bindings, BINDING_COUNT, real);
    binding_take_over(bindings, BINDING_COUNT, real);
    errno = saved;
}

// The loader initializes a preloaded library last, but each library calls this, if it exists,
// before its constructors. Those are to be traced, and may start threads, which rule out patching.
EXPORTED void before_constructors(void) __asm__("__gmon_start__");
void before_constructors(void)
{
    set_up();
    process_start();
}

// For the static runtime, where a dynamic program has that too.
EXPORTED const char dprof_is_preloaded = true;

// AddressSanitizer would refuse to start behind a preloaded library.
EXPORTED const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
    return "verify_asan_link_order=0";
}
