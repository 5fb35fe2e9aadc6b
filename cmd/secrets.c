#include "cmd/secrets.h"

enum { SHORTEST_MASKED = 4 };

static VECTOR(char *) secrets;

TextSpan secrets_find_in_url(const char *url)
{
    // The last @, as a password may hold others, and slashes, that should have been escaped.
    const char *scheme_end = strstr(url, "://"), *at = strrchr(url, '@');
    const char *start = scheme_end && at && scheme_end < at ? scheme_end + strlen("://") : url;
    if (!at || *start == '/')
        return (TextSpan){0};
    const char *colon = memchr(start, ':', (size_t)(at - start));
    if (colon)
        start = colon + 1;
    return (TextSpan){(size_t)(start - url), (size_t)(at - start)};
}

Error *secrets_add(const char *secret, size_t size)
{
    if (size < SHORTEST_MASKED)
        return NULL;
    TRY(vector_reserve(&secrets, secrets.count + 1));
    TRY(memory_format(&secrets.items[secrets.count], "%.*s", (int)size, secret));
    secrets.count++;
    return NULL;
}

void secrets_mask(Buffer *out, const char *text)
{
    while (*text) {
        size_t longest = 0;
        VECTOR_EACH (secret, &secrets)
            if (**secret == *text && strncmp(text, *secret, strlen(*secret)) == 0)
                longest = LARGER(longest, strlen(*secret));
        if (longest)
            buffer_put_text(out, SECRET_MASK);
        else
            buffer_put(out, text, 1);
        text += LARGER(longest, 1);
    }
}

Error *secrets_mask_error(Error *error)
{
    if (!error || !secrets.count)
        return error;
    SCOPED(buffer_free) Buffer masked = {0};
    secrets_mask(&masked, error_message(error));
    int code = error_code(error);
    error_free(error);
    TRY(buffer_check(&masked));
    return error_with_code(code, "%s", buffer_text(&masked));
}
