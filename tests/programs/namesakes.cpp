// Functions that debug information describes alike, and one whose line calls it twice.
#include <map>
#include <string>
#include <vector>

#include "busy.h"

template <typename Task> OUT_OF_LINE static void run(Task task)
{
    task();
    STAY_ON_STACK();
}

template <typename Value> OUT_OF_LINE void spin()
{
    BUSY(sizeof(Value) > sizeof(std::vector<int>) ? 90 : 30);
}

OUT_OF_LINE long fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

int main()
{
    run([] { BUSY(300); });
    run([] { BUSY(100); });
    spin<std::vector<std::string>>();
    spin<std::map<std::string, std::string>>();
    return fib(35) < 0;
}
