// Floating-point, vector, struct, stack and variadic arguments and results arrive unchanged.
// @total: calls 20000 0% main;nine_doubles$
// @total: calls 20000 0% main;extended$
// @total: calls 20000 0% main;vector$
// @total: calls 20000 0% main;two_doubles$
// @total: calls 20000 0% main;two_longs$
// @total: calls 20000 0% main;in_memory$
// @total: calls 20000 0% main;variadic$
#include <stdarg.h>
#include <stdio.h>

#define TRACED __attribute__((noipa))

typedef float floats __attribute__((vector_size(16)));
struct point {
    double x, y;
};
struct range {
    long low, high;
};
struct row {
    long cells[5];
};

TRACED double nine_doubles(double a, double b, double c, double d, double e, double f, double g,
                           double h, double i)
{
    return a * b + c * d + e * f + g * h + i;
}

TRACED long double extended(long double a, long double b)
{
    return a / b + a;
}
TRACED floats vector(floats a, floats b)
{
    return a * b + a - b;
}
TRACED struct point two_doubles(struct point p)
{
    return (struct point){p.x - p.y, p.x * p.y};
}
TRACED struct range two_longs(struct range r)
{
    return (struct range){r.high * 3, r.low * 5};
}
TRACED struct row in_memory(struct row r, int i)
{
    r.cells[i % 5] += i;
    return r;
}

TRACED double variadic(int count, ...)
{
    va_list arguments;
    double sum = 0;
    va_start(arguments, count);
    while (count--)
        sum = sum * 2 + va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

int main(void)
{
    long double sum = 0;
    struct row row = {{1, 2, 3, 4, 5}};
    for (int i = 0; i < 20000; i++) {
        floats v = vector((floats){i, 1, 2, 3}, (floats){4, 5, 6, i});
        struct point p = two_doubles((struct point){i, 0.25});
        struct range r = two_longs((struct range){i, i + 7});
        row = in_memory(row, i);
        sum += v[0] + v[1] + v[2] + v[3] + p.x + 2 * p.y + r.low + 2 * r.high + row.cells[i % 5];
        sum += nine_doubles(i, 2, 3, 4, 5, 6, 7, 8, 9) + extended(i, 3);
        sum += variadic(3, 0.5, p.x, p.y);
    }
    printf("%La\n", sum);
}
