#include "cmd/agent/supervisor_options.h"

#include "base/units.h"

static Error *parse_memory_limit(const Option *option, const char *text, void *field)
{
    uint64_t size;
    TRY(units_parse_size(text, &size));
    if (size < 64 << 10)
        return error_new("'%s' is too little memory; give a size such as 256M", text);
    *(uint64_t *)field = size;
    return NULL;
}

const Option supervisor_options[] = {
    {"memory-limit", 0, "SIZE", "replace the recording process if it outgrows this (default: 256M)",
     parse_memory_limit, offsetof(SupervisorOptions, memory_limit), .usual = "256M"},
    {"exit-timeout", 0, "TIME", "how long the last window may take to deliver (default: 5s)",
     option_duration, offsetof(SupervisorOptions, exit_timeout), .usual = "5s"},
    {0},
};
