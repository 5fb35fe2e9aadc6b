// The C++ library comes only with a plugin, and outside the global scope.
// @build: c++ -xc++ -O2 -g -shared -fPIC -o plugin.so "$SRC"
// @build: cc -O2 -g -o prog "$SRC"
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 20 0% ^_start;**;main;fill$
// @total: live-bytes 3000 0% main;fill$
#include "site.h"

#ifdef __cplusplus

#include <new>

extern "C" void fill()
{
    delete[] static_cast<char *>(held = new char[1000]);
    held = new char[300];
    try {
        held = operator new (size_t{1} << 62);
    } catch (const std::bad_alloc &) {
        puts("refused");
    }
}

#else

#include <dlfcn.h>

int main(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_LAZY | RTLD_LOCAL);
    REQUIRE(plugin);
    void (*fill)(void) = dlsym(plugin, "fill");
    for (int i = 0; i < 10; i++)
        fill();
    dlclose(plugin);
}

#endif
