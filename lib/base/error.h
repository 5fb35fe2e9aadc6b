// A function that can fail returns an Error, which the caller then owns; NULL is success.
#pragma once

#include "base/common.h"

typedef struct Error Error;

// The message is one line without a final stop: the cause, then after "; " the remedy.
MUST_CHECK PRINTF_LIKE(1) Error *error_new(const char *format, ...);

// Appends ": " and the text of the errno value `code`.
MUST_CHECK PRINTF_LIKE(2) Error *error_from_errno(int code, const char *format, ...);

// Only the text of the errno value, for a caller that adds the context.
MUST_CHECK Error *error_of_errno(int code);

// Like error_new, for a caller that needs to tell causes apart by errno value.
MUST_CHECK PRINTF_LIKE(2) Error *error_with_code(int code, const char *format, ...);

// Puts context before the message of `cause`, which it consumes. Passes NULL through.
MUST_CHECK PRINTF_LIKE(2) Error *error_wrap(Error *cause, const char *format, ...);

// Puts "; " and the remedy after the message of `cause`, likewise.
MUST_CHECK Error *error_advise(Error *cause, const char *remedy);

// Gives `cause` another code, likewise. A lack of memory keeps its own.
MUST_CHECK Error *error_recode(Error *cause, int code);

// Needs no memory itself.
MUST_CHECK __attribute__((returns_nonnull)) Error *error_no_memory(void);

void error_free(Error *error);

const char *error_message(const Error *error);

// The errno value behind the error, or 0.
int error_code(const Error *error);

// For steps whose failure the caller can live with: drops any error but a lack of memory.
MUST_CHECK Error *error_tolerate(Error *error);

// Returns from the calling function if `call` fails.
#define TRY(call)                   \
    do {                            \
        Error *try_error_ = (call); \
        if (try_error_)             \
            return try_error_;      \
    } while (0)
