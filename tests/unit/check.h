// cmocka with the headers that it needs, and assertions on an Error.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define assert_ok(call) check_ok((call), __FILE__, __LINE__)

// The call fails, with `part` in its message.
#define assert_fails(call, part) check_fails((call), (part), __FILE__, __LINE__)

#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)

void check_ok(Error *error, const char *file, int line);
void check_fails(Error *error, const char *part, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
