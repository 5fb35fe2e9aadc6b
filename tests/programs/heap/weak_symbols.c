// Programs tell their allocator by weak symbols, so the runtime must not seem to be one.
// @total: live-bytes 100 0% ^_start;**;main$
#include "site.h"

#include <dlfcn.h>

extern void *mallocx(size_t, int) __attribute__((weak));
extern void *tc_malloc(size_t) __attribute__((weak));

int main(void)
{
    REQUIRE(!mallocx && !tc_malloc);
    REQUIRE(!dlsym(RTLD_DEFAULT, "sdallocx") && !dlsym(RTLD_DEFAULT, "mi_malloc"));
    REQUIRE(!dlsym(RTLD_DEFAULT, "_Znwm"));
    held = malloc(100);
}
