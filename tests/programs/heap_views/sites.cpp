// One site leaks through operator new, and one makes the peak and frees it.
#include <cstdlib>

static void *volatile held;

__attribute__((noipa)) static void leak()
{
    held = new char[1024]; // leaks
}

__attribute__((noipa)) static void spike()
{
    held = malloc(8 << 20);
    free(held);
    held = nullptr;
}

int main()
{
    for (int i = 0; i < 100; i++)
        leak(); // calls
    spike();
}
