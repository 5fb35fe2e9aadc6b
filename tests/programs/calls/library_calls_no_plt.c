// Library calls straight through a read-only GOT (-fno-plt, -z now), one of them calling back.
// @build: cc -O2 -g -shared -fPIC -DLIBRARY -o libeach.so "$SRC"
// @build: cc -O2 -g -fno-plt -fno-builtin -o prog "$SRC" -L. -leach -lm -Wl,-z,now,-z,relro,-rpath,'$ORIGIN'
// @total: calls 25 0% main;measure;strlen$
// @total: calls 25 0% main;measure;cos$
// @total: calls 25 0% main;measure;snprintf$
// @total: calls 1 0% main;for_each$
// @total: calls 12 0% main;for_each;visit$
#include <math.h>
#include <stdio.h>
#include <string.h>

long for_each(int count, long (*callback)(long));

#ifdef LIBRARY

long for_each(int count, long (*callback)(long))
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += callback(i);
    return sum;
}

#else

__attribute__((noipa)) long visit(long value)
{
    return value * 7 % 1009 + 1;
}

__attribute__((noipa)) double measure(int value)
{
    char text[32];
    snprintf(text, sizeof text, "%d %.2f", value, value / 3.0);
    return strlen(text) + cos(value);
}

int main(void)
{
    double sum = for_each(12, visit);
    for (int i = 0; i < 25; i++)
        sum += measure(i);
    printf("%.6f\n", sum);
}

#endif
