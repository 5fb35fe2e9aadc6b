// One busy function, whose parameter has the type PARAMETER.
#include "busy.h"

OUT_OF_LINE void work(PARAMETER ms)
{
    BUSY(ms);
}

int main()
{
    work(100);
}
