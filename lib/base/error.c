#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Error {
    int code;
    const char *message;
};

static Error no_memory = {ENOMEM, "out of memory"};

static Error *create(int code, const char *detail, const char *format, va_list arguments)
{
    char *head;
    if (vasprintf(&head, format, arguments) < 0)
        return &no_memory;
    size_t size = strlen(head) + (detail ? strlen(detail) + 2 : 0) + 1;
    Error *error = malloc(sizeof *error + size);
    if (error) {
        char *message = (char *)(error + 1);
        snprintf(message, size, "%s%s%s", head, detail ? ": " : "", detail ? detail : "");
        *error = (Error){code, message};
    }
    free(head);
    return error ? error : &no_memory;
}

Error *error_new(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = create(0, NULL, format, arguments);
    va_end(arguments);
    return error;
}

Error *error_from_errno(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = create(code, strerror(code), format, arguments);
    va_end(arguments);
    return error;
}

Error *error_with_code(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = create(code, NULL, format, arguments);
    va_end(arguments);
    return error;
}

Error *error_of_errno(int code)
{
    return error_with_code(code, "%s", strerror(code));
}

Error *error_wrap(Error *cause, const char *format, ...)
{
    if (!cause || cause == &no_memory)
        return cause;
    va_list arguments;
    va_start(arguments, format);
    Error *error = create(cause->code, cause->message, format, arguments);
    va_end(arguments);
    error_free(cause);
    return error;
}

Error *error_advise(Error *cause, const char *remedy)
{
    if (!cause || cause == &no_memory)
        return cause;
    Error *error = error_with_code(cause->code, "%s; %s", cause->message, remedy);
    error_free(cause);
    return error;
}

Error *error_recode(Error *cause, int code)
{
    if (cause && cause->code != ENOMEM)
        cause->code = code;
    return cause;
}

Error *error_no_memory(void)
{
    return &no_memory;
}

void error_free(Error *error)
{
    if (error != &no_memory)
        free(error);
}

const char *error_message(const Error *error)
{
    return error->message;
}

int error_code(const Error *error)
{
    return error->code;
}

Error *error_tolerate(Error *error)
{
    if (error == &no_memory)
        return error;
    error_free(error);
    return NULL;
}
