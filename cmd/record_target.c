#include "cmd/record_target.h"

#include "base/units.h"

static Error *parse_pid(const Option *option, const char *text, void *field)
{
    uint64_t pid;
    TRY(units_parse_whole(text, 1, INT32_MAX, &pid));
    ((RecordOptions *)field)->pid = (pid_t)pid;
    return NULL;
}

const Option record_target_options[] = {
    {"pid", 'p', "PID", "record this process until Ctrl-C, --duration or its end", parse_pid},
    {0},
};

Error *record_target_settle(RecordOptions *options, char **arguments)
{
    if (!options->pid && !*arguments)
        return error_new("an argument is missing; use: dprof record [OPTIONS] [--] COMMAND..., or "
                         "-p PID for a process that is running");
    if (options->pid && *arguments)
        return error_new("-p takes no command, but '%s' follows; limit the time with --duration",
                         *arguments);
    options->command = *arguments ? arguments : NULL;
    return NULL;
}
