// Two plugins take turns at one address, with different names and frame sizes at the same offsets.
// @build: cc -O2 -g -shared -fPIC -DSPIN=alpha_spin -DFRAME=200 -o alpha.so "$SRC"
// @build: cc -O2 -g -shared -fPIC -DSPIN=omega_spin -DFRAME=900 -o omega.so "$SRC"
// @build: cc -O2 -g -o prog "$SRC" -ldl
// @stack: cpu 90% ^_start;**;main
// @stack: cpu 55%-85% main;use_alpha;run_plugin;entry;alpha_spin$
// @stack: cpu 15%-35% main;use_omega;run_plugin;entry;omega_spin$
// @stack: cpu 0%-0% use_alpha;**;omega_spin
// @stack: cpu 0%-0% use_omega;**;alpha_spin
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef SPIN
__attribute__((noipa)) static unsigned long SPIN(unsigned long x, long rounds)
{
    volatile char frame[FRAME];
    frame[0] = 1;
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x + frame[0];
}

unsigned long entry(unsigned long x, long rounds)
{
    return SPIN(x, rounds) + 1;
}
#else
__attribute__((noipa)) static unsigned long run_plugin(const char *path, unsigned long x,
                                                       long rounds)
{
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        exit(1);
    unsigned long (*entry)(unsigned long, long) = dlsym(plugin, "entry");
    x = entry(x, rounds);
    dlclose(plugin);
    return x;
}

__attribute__((noipa)) static unsigned long use_alpha(unsigned long x)
{
    return run_plugin("./alpha.so", x, 22500000) + 1;
}

__attribute__((noipa)) static unsigned long use_omega(unsigned long x)
{
    return run_plugin("./omega.so", x, 7500000) + 1;
}

int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 10; i++)
        x = use_omega(use_alpha(x));
    printf("%lu\n", x);
}
#endif
