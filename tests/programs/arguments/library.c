// With -DLIBRARY a library, and otherwise its user. Its `connect` is not the C library's.
#include "opaque.h"

int connect(const char *name, double timeout);

#ifdef LIBRARY
CALLED int helper(int n)
{
    return HIDDEN(n) + 1;
}

int connect(const char *name, double timeout)
{
    return HIDDEN(helper(*name + (int)timeout));
}
#else
int main(void)
{
    return connect("db", 2.5) != 103;
}
#endif
