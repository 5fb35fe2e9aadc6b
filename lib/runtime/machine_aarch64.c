#include "runtime/machine.h"

long (*careful_system_call)(long a, long b, long c, long d, long e, long f, long number);
