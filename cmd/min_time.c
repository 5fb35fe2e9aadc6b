#include "cmd/min_time.h"

#include "base/units.h"

Error *min_time_parse(const Option *option, const char *text, void *field)
{
    uint64_t ns;
    TRY(units_parse_duration(text, &ns));
    if (ns && !text[strspn(text, "0123456789.")])
        return error_new("'%s' has no unit; write %sus, %sms or %ss", text, text, text, text);
    *(uint64_t *)field = ns;
    return NULL;
}
