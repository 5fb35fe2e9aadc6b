// No compiler takes every byte in a name, so tests overwrite these names in the binary.
#include <sys/prctl.h>

#include "busy.h"

#line 1 "/S_PLACEHOLDER"
OUT_OF_LINE static void F_PLACEHOLDER(void)
{
    BUSY(200);
}

int main(void)
{
    prctl(PR_SET_NAME, "T_PLACEHOLDER");
    F_PLACEHOLDER();
    return 0;
}
