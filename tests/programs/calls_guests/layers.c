// main calls serve 4 times and idle once. serve calls parse 3 times and reply once; parse calls
// step twice, and reply calls getpid and step. idle calls step, and then nap, which sleeps
// for 300 ms if the program has an argument.
#include "../calls/traced.h"

TRACED void parse(void)
{
    step(step(1));
}

TRACED void reply(void)
{
    step(getpid());
}

TRACED void serve(void)
{
    for (int i = 0; i < 3; i++)
        parse();
    reply();
}

TRACED void nap(long ms)
{
    usleep(ms * 1000);
}

TRACED void idle(long ms)
{
    step(ms);
    nap(ms);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 4; i++)
        serve();
    idle(argc > 1 ? 300 : 0);
}
