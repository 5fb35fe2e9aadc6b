// For programs whose calls are known by construction.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Always called, under its own name. TRACED also calls others with no jump.
#define JUMPING __attribute__((noipa))
#define TRACED __attribute__((noipa, optimize("no-optimize-sibling-calls")))

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), _exit(1)))

TRACED __attribute__((unused)) static long step(long value)
{
    return value * 7 % 1009 + 1;
}
