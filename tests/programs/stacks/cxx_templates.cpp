// C++ names: two instances of one template, a lambda behind std::function, and time spent in throw.
// @needs: g++
// @build: g++ -O2 -g -o prog "$SRC"
// @stack: cpu 92% ^_start;**;main
// @stack: cpu 20%-65% main;engine::dispatch;**;*operator*;engine::Mixer<7>::run$
// @stack: cpu 8%-35% main;engine::Mixer<9>::run$
// @stack: cpu 5%-65% main;engine::attempt*;engine::refuse*;__cxa_throw;_Unwind_RaiseException
// @stack: cpu 0%-0% _ZN*
#include <cstdio>
#include <functional>

namespace engine
{

template <int Shift> struct Mixer {
    unsigned long state;

    __attribute__((noipa)) unsigned long run(long rounds) const
    {
        unsigned long x = state;
        while (rounds--)
            x = (x ^ x >> Shift) * 2654435761u + 1;
        return x;
    }
};

__attribute__((noipa)) unsigned long dispatch(const std::function<unsigned long(long)> &task)
{
    return task(3000000) + 1;
}

__attribute__((noipa)) void refuse(int code)
{
    throw code;
}

__attribute__((noipa)) int attempt(int code)
{
    try {
        refuse(code);
    } catch (int caught) {
        return caught;
    }
    return 0;
}

} // namespace engine

int main()
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++) {
        x = engine::dispatch([x](long rounds) { return engine::Mixer<7>{x}.run(rounds) + 1; });
        x = engine::Mixer<9>{x}.run(1500000);
        for (int code = 0; code < 3000; code++)
            x += engine::attempt(code);
    }
    std::printf("%lu\n", x);
}
