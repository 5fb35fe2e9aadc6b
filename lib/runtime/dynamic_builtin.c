#include "runtime/dynamic_builtin.h"

#include "runtime/shapes.h"

#define EACH_SHAPE(X) \
    X(MALLOC) X(MEMALIGN) X(CALLOC) X(POSIX_MEMALIGN) X(REALLOC) X(REALLOCARRAY) X(FREE) X(XALLOCX)

// Each hook is in assembly, and saves the registers around its function here.
#define AS_HOOK(shape)           \
    void hook_##shape(void);     \
    AnyFunction builtin_##shape; \
    __attribute__((used)) Word builtin_##shape SHAPE_##shape(as_pointer(f))
EACH_SHAPE(AS_HOOK)

void builtin_list_hooks(void (*hooks[HOOK_KINDS])(void))
{
#define AS_ENTRY(shape) hooks[HOOK_##shape] = hook_##shape;
    EACH_SHAPE(AS_ENTRY)
}

// jemalloc's numbers for the function that a hook speaks of.
enum { BY_MALLOC, BY_POSIX_MEMALIGN, BY_ALIGNED_ALLOC, BY_CALLOC, BY_MEMALIGN, BY_VALLOC };
enum { BY_MALLOCX = BY_VALLOC + 1, EXPANDED_BY_XALLOCX = 2 };

static size_t size_asked(int function, const Word *arguments)
{
    if (function == BY_CALLOC)
        return arguments[0] * arguments[1];
    if (function == BY_POSIX_MEMALIGN)
        return arguments[2];
    return arguments[function != BY_MALLOC && function != BY_VALLOC && function != BY_MALLOCX];
}

NOT_INLINED static void on_allocate(void *extra, int function, void *block, Word result,
                                    const Word *arguments)
{
    size_t size = size_asked(function, arguments);
    if (block && !heap_passes(size) && heap_takes_sample(size))
        heap_report_block(BLOCK_HEAP, block, size, CALLER());
}

static void on_free(void *extra, int function, void *block, const Word *arguments)
{
    if (!heap_free_passes(block))
        heap_report_free(BLOCK_HEAP, block);
}

NOT_INLINED static void on_resize(void *extra, int function, void *block, size_t old_usable,
                                  size_t usable, Word result, const Word *arguments)
{
    size_t size = arguments[1];
    if (function == EXPANDED_BY_XALLOCX && usable < size)
        return;
    on_free(extra, function, block, arguments);
    if (!heap_passes(size) && heap_takes_sample(size))
        heap_report_block(BLOCK_HEAP, block, size, CALLER());
}

bool builtin_hook_jemalloc(void *mallctl)
{
    struct {
        typeof(on_allocate) *on_allocate;
        typeof(on_free) *on_free;
        typeof(on_resize) *on_resize;
        void *extra;
    } hooks = {on_allocate, on_free, on_resize, NULL};
    int (*control)(const char *, void *, size_t *, void *, size_t) = mallctl;
    void *handle;
    size_t size = sizeof handle;
    return control("experimental.hooks.install", &handle, &size, &hooks, sizeof hooks) == 0;
}
