#include "formats/web/answer.h"

#include <errno.h>

#include "formats/web/calls.h"
#include "formats/web/code.h"
#include "formats/web/model.h"

static const struct {
    const char *name;
    Error *(*put)(const WebSource *source, const WebParameter *parameters, Buffer *answer);
} requests[] = {
    {"profile", web_put_model},
    {"code", web_answer_code},
    {"calls", web_put_calls},
};

const char *web_parameter(const WebParameter *parameters, const char *key)
{
    for (; parameters && parameters->key; parameters++)
        if (strcmp(parameters->key, key) == 0)
            return parameters->value;
    return NULL;
}

Error *web_answer(const WebSource *source, const char *name, const WebParameter *parameters,
                  Buffer *answer)
{
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (strcmp(requests[i].name, name) == 0) {
            TRY(requests[i].put(source, parameters, answer));
            return buffer_check(answer);
        }
    return error_with_code(ENOENT, "there is no data named '%s'; reload the page", name);
}
