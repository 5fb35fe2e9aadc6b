// The functions that allocate and free, each as X(symbol, shape). runtime/shapes.h has the shapes.
#pragma once

// Those that every libc has.
#define STANDARD_ALLOCATORS(X)        \
    X(malloc, MALLOC)                 \
    X(free, FREE)                     \
    X(calloc, CALLOC)                 \
    X(realloc, REALLOC)               \
    X(posix_memalign, POSIX_MEMALIGN) \
    X(aligned_alloc, MEMALIGN)        \
    X(memalign, MEMALIGN)             \
    X(valloc, MALLOC)                 \
    X(pvalloc, MALLOC)                \
    X(mmap, MMAP)                     \
    X(mmap64, MMAP)                   \
    X(mremap, MREMAP)                 \
    X(munmap, MUNMAP)

// libc and libstdc++ build these on the standard ones, but jemalloc, tcmalloc and their like do
// not. The mangled names are every operator new and delete.
// clang-format off
#define FURTHER_ALLOCATORS(X) \
    X(reallocarray, REALLOCARRAY) X(cfree, FREE) X(free_sized, FREE) X(free_aligned_sized, FREE) \
    X(_Znwm, MALLOC) X(_Znam, MALLOC) \
    X(_ZnwmRKSt9nothrow_t, MALLOC) X(_ZnamRKSt9nothrow_t, MALLOC) \
    X(_ZnwmSt11align_val_t, MALLOC) X(_ZnamSt11align_val_t, MALLOC) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, MALLOC) X(_ZnamSt11align_val_tRKSt9nothrow_t, MALLOC) \
    X(_ZdlPv, FREE) X(_ZdaPv, FREE) X(_ZdlPvm, FREE) X(_ZdaPvm, FREE) \
    X(_ZdlPvRKSt9nothrow_t, FREE) X(_ZdaPvRKSt9nothrow_t, FREE) \
    X(_ZdlPvSt11align_val_t, FREE) X(_ZdaPvSt11align_val_t, FREE) \
    X(_ZdlPvmSt11align_val_t, FREE) X(_ZdaPvmSt11align_val_t, FREE) \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, FREE) X(_ZdaPvSt11align_val_tRKSt9nothrow_t, FREE) \
    X(mallocx, MALLOC) X(rallocx, REALLOC) X(xallocx, XALLOCX) X(dallocx, FREE) X(sdallocx, FREE) \
    X(tc_malloc, MALLOC) X(tc_malloc_skip_new_handler, MALLOC) X(tc_calloc, CALLOC) \
    X(tc_realloc, REALLOC) X(tc_free, FREE) X(tc_free_sized, FREE) X(tc_cfree, FREE) \
    X(tc_memalign, MEMALIGN) X(tc_posix_memalign, POSIX_MEMALIGN) \
    X(tc_valloc, MALLOC) X(tc_pvalloc, MALLOC) \
    X(tc_new, MALLOC) X(tc_new_nothrow, MALLOC) X(tc_newarray, MALLOC) \
    X(tc_newarray_nothrow, MALLOC) X(tc_new_aligned, MALLOC) X(tc_new_aligned_nothrow, MALLOC) \
    X(tc_newarray_aligned, MALLOC) X(tc_newarray_aligned_nothrow, MALLOC) \
    X(tc_delete, FREE) X(tc_delete_sized, FREE) X(tc_delete_nothrow, FREE) \
    X(tc_deletearray, FREE) X(tc_deletearray_sized, FREE) X(tc_deletearray_nothrow, FREE) \
    X(tc_delete_aligned, FREE) X(tc_delete_sized_aligned, FREE) X(tc_delete_aligned_nothrow, FREE) \
    X(tc_deletearray_aligned, FREE) X(tc_deletearray_sized_aligned, FREE) \
    X(tc_deletearray_aligned_nothrow, FREE) \
    X(mi_malloc, MALLOC) X(mi_zalloc, MALLOC) X(mi_calloc, CALLOC) X(mi_realloc, REALLOC) \
    X(mi_malloc_aligned, MALLOC) X(mi_zalloc_aligned, MALLOC) X(mi_realloc_aligned, REALLOC) \
    X(mi_free, FREE) X(mi_free_size, FREE) X(mi_free_size_aligned, FREE)
// clang-format on
