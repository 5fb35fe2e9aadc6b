// dlopen searches its caller's RUNPATH, and dlsym starts after its caller. Reached by jumps, in the
// program or in a library, they must still see the true one; as must the program's own functions.
// @variant: lazy FLAGS=-Wl,-z,lazy
// @variant: no-plt FLAGS=-fno-plt
// @build: mkdir hidden && cc -O2 -g -shared -fPIC -DPLUGIN -o hidden/libplugin.so "$SRC"
// @build: cc -O2 -g -shared -fPIC -DLIBRARY $FLAGS -o libloader.so "$SRC"
// @build: cc -O2 -g $FLAGS -o prog "$SRC" -L. -lloader -Wl,-rpath,'$ORIGIN:$ORIGIN/hidden'
// @record: --calls
// @record: -P .@libloader
// @record: -P .@libc.so
// @total: calls 1 0% main;load;dlopen$
// @total: calls 1 0% main;load_in_library$
// @total: calls 1 0% main;find_next;dlsym$
// @total: calls 1 0% main;ask$
// @total: calls 1 0% main;step$
#include "traced.h"

#include <dlfcn.h>

void *load_in_library(const char *name), *next_in_library(const char *name);

#if defined LIBRARY

void *load_in_library(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

void *next_in_library(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

#elif !defined PLUGIN

JUMPING void *load(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

JUMPING void *find_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

JUMPING void *who_calls(long unused)
{
    return __builtin_return_address(0) + unused % 2;
}

JUMPING void *ask(long value)
{
    return who_calls(value * 2000);
}

int main(void)
{
    void *plugin = load("libplugin.so");
    REQUIRE(plugin && !dlclose(plugin));
    REQUIRE(load_in_library("libplugin.so"));
    REQUIRE(find_next("load_in_library") == load_in_library);
    REQUIRE(next_in_library("load_in_library") == load_in_library);
    printf("%td\n", (char *)ask(1) - (char *)main);
    printf("%ld\n", step(1));
}

#endif
