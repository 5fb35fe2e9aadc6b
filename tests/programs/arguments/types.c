// Calls functions of many prototypes, with values that test_call_arguments.py expects.
#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opaque.h"

typedef enum { RED, GREEN = 200, BLUE = -3 } Color;
typedef const char *Text;
// clang-format off
typedef struct { int a, b; } Small;
typedef struct { long a; double b; } Mixed;
typedef struct { float a[3]; } Floats;
typedef struct { long a, b; } Pair;
typedef struct { long a, b, c; } Large;
typedef struct __attribute__((packed)) { char a; int b; } Packed;
typedef struct { unsigned a : 3; float b; } Bits;
typedef union { double a; long b; } Either;
typedef struct { long double a; } Wide;
typedef struct { double a, b, c; } Triple;
typedef struct { Floats a; float b; } Quad;
typedef struct { float a[5]; } Five;
typedef struct { double a; float b, c; } Uneven;
typedef struct { double a, b; long c; } Tagged;

CALLED int named(int count, Text name) { USE(*name); return count + 4; }
CALLED long integers(int8_t a, uint8_t b, short c, unsigned d, long e, uint64_t f)
{ USE(a); USE(b); USE(c); USE(d); USE(f); return e; }
CALLED bool small_things(bool yes, char letter, char other) { USE(letter); USE(other); return !yes; }
CALLED Color paint(Color color, Color other) { USE(other); return color - 203; }
CALLED float floats(float a, int n, double b) { USE(n); USE(b); return a * 2; }
CALLED long double extended(int n, long double a, long double b) { USE(n); return a + b; }
CALLED void *pointers(void *p, unsigned char *bytes) { USE(!bytes); return (char *)p + 1; }
CALLED void many(int a, int b, int c, int d, int e, int f, char g, double x, long h, Text i)
{ USE(a + b + c + d + e + f + g + x + h + *i); }
CALLED void many_floats(double a, double b, double c, double d, double e, double f, double g,
                        double h, float i, int n)
{ USE(a + b + c + d + e + f + g + h + i + n); }
CALLED void structs(Small s, Mixed m, Floats f, Bits b, Either e, int n, double x)
{ USE(s.a + m.a + m.b + f.a[2] + b.b + e.a + n + x); }
CALLED void in_memory(Large l, Packed p, int n, long double x) { USE(l.c + p.b + n + x); }
CALLED void spilled(int a, int b, int c, int d, int e, Pair p, int f, int g)
{ USE(a + b + c + d + e + p.b + f + g); }
CALLED void only_floats(Triple t, Quad q, double x, double y, int n) { USE(t.c + q.b + x + y + n); }
CALLED void nearly_floats(Five f, Uneven u, Tagged t, double x, int n)
{ USE(f.a[4] + u.c + t.c + x + n); }
CALLED void overflowing(int a, int b, int c, int d, int e, int f, int g, Pair p, int h, double x)
{ USE(a + b + c + d + e + f + g + p.b + h + x); }
CALLED long double precise(long double x) { USE(x); return x * 2; }
CALLED Large gives_large(int n) { return (Large){n, n, n}; }
CALLED Pair gives_pair(int n) { return (Pair){n, n}; }
CALLED Wide gives_wide(int n) { return (Wide){n}; }
CALLED void unshown(__int128 big, double complex z, int n, double x) { USE(big + creal(z) + n + x); }
CALLED int variadic(int n, ...) { USE(n); return HIDDEN(n); }
CALLED int inner(int n) { USE(n); return n * 2; }
CALLED int outer(int n) { return inner(n + 1); }

// An optimizer may drop, reorder or fix these parameters, and drop the results.
static CALLED int reduced(int unused, int fixed, int n, Small *by_address)
{ USE(n + fixed + by_address->a); return n * 3; }
static CALLED int constant_result(int n) { USE(n); return 9; }
CALLED void ignores(int unused, int n) { USE(n); }
CALLED void reassigns(int a, int b) { a = b; USE(a); }
CALLED __attribute__((ms_abi)) void foreign(int a, int b) { USE(a - b); }
// clang-format on

int main(void)
{
    USE(named(HIDDEN(3), HIDDEN(&*"x")));
    USE(integers(HIDDEN(-1), HIDDEN(255), HIDDEN(-300), HIDDEN(UINT_MAX), HIDDEN(LONG_MIN),
                 HIDDEN(UINT64_MAX)));
    USE(small_things(HIDDEN(true), HIDDEN('a'), HIDDEN('\n')));
    USE(paint(HIDDEN(GREEN), HIDDEN(7)));
    USE(floats(HIDDEN(0.1f), HIDDEN(2), HIDDEN(1e100)));
    USE(extended(HIDDEN(1), HIDDEN(1.5L), HIDDEN(-4.0L)));
    USE(!pointers(HIDDEN((void *)0x1000), HIDDEN(NULL)));
    many(1, 2, 3, 4, 5, 6, 'g', 0.5, HIDDEN(-8), "nine");
    many_floats(1, 2, 3, 4, 5, 6, 7, 8, HIDDEN(9), 10);
    structs((Small){1}, (Mixed){2}, (Floats){{3}}, (Bits){4}, (Either){5}, HIDDEN(6), 7.5);
    in_memory((Large){1}, (Packed){2}, HIDDEN(3), 4.5L);
    spilled(1, 2, 3, 4, 5, (Pair){0}, HIDDEN(6), 7);
    only_floats((Triple){1}, (Quad){.b = 2}, 1.5, 2.5, HIDDEN(3));
    nearly_floats((Five){{1}}, (Uneven){2}, (Tagged){3}, 4.5, HIDDEN(5));
    overflowing(1, 2, 3, 4, 5, 6, 7, (Pair){0}, HIDDEN(8), 9.5);
    USE(precise(HIDDEN(0.1L)));
    USE(gives_large(HIDDEN(11)).c);
    USE(gives_pair(HIDDEN(12)).b);
    USE(gives_wide(HIDDEN(13)).a);
    unshown(1, 2, HIDDEN(3), 4.5);
    USE(variadic(HIDDEN(1), 2));
    USE(outer(HIDDEN(20)));

    reduced(HIDDEN(1), 5, HIDDEN(30), &(Small){HIDDEN(2)});
    USE(constant_result(HIDDEN(31)));
    ignores(HIDDEN(32), HIDDEN(33));
    reassigns(HIDDEN(34), HIDDEN(35));
    foreign(HIDDEN(36), HIDDEN(37));

    char buffer[16] = "stale";
    USE(strlen(HIDDEN(&*"four")));
    USE(snprintf(buffer, HIDDEN(sizeof buffer), HIDDEN(&*"%d"), 123));
    USE(strtol(HIDDEN(&*buffer), NULL, 16));
    USE(pow(HIDDEN(2.0), HIDDEN(0.5)));
    USE(!getenv("NOT_SET"));
    return 0;
}
