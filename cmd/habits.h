// What users of perf and pprof type, or give to the wrong command, and what to tell them.
#pragma once

#include <stddef.h>

// Each gives NULL if there is nothing to say. An option's `name` is `size` bytes, without dashes.
const char *habits_advise_on_option(const char *command, const char *name, size_t size);
const char *habits_advise_on_order(const char *order);
const char *habits_advise_on_command(const char *name);
