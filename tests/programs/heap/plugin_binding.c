// dlopen goes by its caller's run path, and RTLD_DEEPBIND still prefers the plugin's own symbols.
// Blocks cross between the program and such a plugin, both ways.
// @variant: rpath TAGS=--disable-new-dtags MODE=RTLD_LAZY
// @variant: runpath TAGS=--enable-new-dtags MODE=RTLD_NOW
// @build: mkdir hidden && cc -O2 -g -shared -fPIC -DPLUGIN -o hidden/plugin.so "$SRC"
// @build: cc -O2 -g -DMODE=$MODE -rdynamic -o prog "$SRC" -Wl,$TAGS,-rpath,'$ORIGIN/hidden'
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 10 0% ^_start;**;main;given$
// @total: live-bytes 0 0% main;given$
// @total: alloc-count 20 0% ^_start;**;main;exchange$
// @total: live-bytes 3000 0% main;exchange$
#include "site.h"

#include <dlfcn.h>

#ifdef PLUGIN

int whose(void)
{
    return 'P';
}

void *exchange(void *block)
{
    REQUIRE(whose() == 'P');
    free(block);
    held = malloc(300);
    return held = calloc(1, 7000);
}

#else

int whose(void)
{
    return 'M';
}

SITE void *given(void)
{
    return malloc(1000);
}

int main(void)
{
    void *plugin = dlopen("plugin.so", MODE | RTLD_DEEPBIND);
    REQUIRE(plugin);
    void *(*exchange)(void *) = dlsym(plugin, "exchange");
    for (int i = 0; i < 10; i++)
        free(exchange(given()));
}

#endif
