// The compiler may call these for any struct. libc's would change vector registers, which the hooks
// must not, and may themselves be traced.

#include <stddef.h>

__attribute__((visibility("hidden"))) void *own_memcpy(void *to, const void *from,
                                                       size_t size) __asm__("memcpy");
__attribute__((visibility("hidden"))) void *own_memset(void *to, int byte,
                                                       size_t size) __asm__("memset");

// Volatile, or the loops would be turned into calls of themselves.
void *own_memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *own_memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}
