#include "tests/unit/check.h"

#include <string.h>

void check_ok(Error *error, const char *file, int line)
{
    if (!error)
        return;
    print_error("unexpected error: %s\n", error_message(error));
    error_free(error);
    _fail(file, line);
}

void check_fails(Error *error, const char *part, const char *file, int line)
{
    check_contains(error ? error_message(error) : "(no error)", part, file, line);
    error_free(error);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("\"%s\" is not in:\n%s\n", part, text);
    _fail(file, line);
}
