// The environment, reached directly: a shell has a getenv and a setenv of its own, which do not
// work before its main.
#pragma once

#include <stddef.h>

size_t environment_count(void);

// If the entry is NAME=VALUE, its value; otherwise NULL.
const char *environment_value(const char *entry, const char *name);

// Where the variable's entry is held; NULL if it is not set.
char **environment_find(const char *name);

// NULL if it is not set, or empty.
const char *environment_get(const char *name);

// Only for while there is one thread. The entry is NAME=VALUE, and must last; bash writes to it.
void environment_put(const char *name, char *entry);
