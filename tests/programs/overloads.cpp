// Functions that only their parameters or template arguments tell apart, in shares of 40, 20, 30
// and 10%.
#include "busy.h"

namespace shapes
{
OUT_OF_LINE void scale(int)
{
    BUSY(160);
}

OUT_OF_LINE void scale(double)
{
    BUSY(80);
}

template <typename Item> OUT_OF_LINE void fill(long ms)
{
    BUSY(ms);
}
} // namespace shapes

int main()
{
    shapes::scale(1);
    shapes::scale(1.0);
    shapes::fill<char>(120);
    shapes::fill<long>(40);
    return 0;
}
