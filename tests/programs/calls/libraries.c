// A linked library and a plugin are traced from their constructors on, also when loaded again.
// @build: cc -O2 -g -shared -fPIC -DNAME=linked -o liblinked.so "$SRC"
// @build: cc -O2 -g -shared -fPIC -DNAME=first -o plugin_first.so "$SRC"
// @build: cc -O2 -g -shared -fPIC -DNAME=other -o plugin_other.so "$SRC"
// @build: cc -O2 -g -o prog "$SRC" -L. -llinked -Wl,-rpath,'$ORIGIN'
// @record: -P .@liblinked -P .@plugin_
// @record: -P .@liblinked -P .@plugin_ --count-only
// @total: calls 5 0% main;linked$
// @total: calls 5 0% linked$
// @total: calls 5 0% linked;step$
// @total: calls 1 0% linked_begins;step$
// @total: calls 3 0% use;first$
// @total: calls 3 0% first;step$
// @total: calls 3 0% first_begins;step$
// @total: calls 3 0% first_ends;step$
// @total: calls 2 0% other;step$
// @total: calls 2 0% other_begins;step$
#include "traced.h"

#include <dlfcn.h>

#ifdef NAME

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

static long state;

__attribute__((constructor)) TRACED static void JOIN(NAME, _begins)(void)
{
    state = step(state);
}

__attribute__((destructor)) TRACED static void JOIN(NAME, _ends)(void)
{
    state = step(state);
}

TRACED long NAME(long value)
{
    return step(value + state);
}

#else

long linked(long value);

TRACED long use(const char *path, const char *name, long value)
{
    void *plugin = dlopen(path, RTLD_NOW);
    REQUIRE(plugin);
    value = ((long (*)(long))dlsym(plugin, name))(value);
    dlclose(plugin);
    return value;
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 5; i++)
        sum = linked(i % 2 ? use("./plugin_other.so", "other", sum)
                           : use("./plugin_first.so", "first", sum));
    printf("%ld\n", sum);
}

#endif
