#include "cmd/record_target.h"

#include "base/units.h"

static Error *parse_pid(const Option *option, const char *text, void *field)
{
    Scope *scope = field;
    uint64_t pid;
    TRY(error_advise(units_parse_whole(text, 1, INT32_MAX, &pid),
                     "for a name, give \"$(pidof NAME)\""));
    return scope_names(scope, (uint32_t)pid) ? NULL : vector_push(&scope->pids, (uint32_t)pid);
}

// pidof separates with spaces, and pgrep with newlines.
Error *record_target_parse_pids(const Option *option, const char *text, void *field)
{
    AUTO_FREE char *list = NULL;
    TRY(memory_format(&list, "%s", text));
    for (char *gap = list; (gap = strpbrk(gap, " \n"));)
        *gap = ',';
    return options_split(option, list, field, parse_pid);
}

#define FIELD(member) offsetof(RecordOptions, member)

const Option record_target_options[] = {
    {"pid", 'p', "PID,...", "record these processes, which are running already",
     record_target_parse_pids, FIELD(scope)},
    {"cgroup", 0, "DIR", "record all that runs in this cgroup, such as a container; needs root",
     option_folder, FIELD(scope.cgroup)},
    {"all", 'a', NULL, "record the whole machine; needs root", option_flag,
     FIELD(scope.is_machine)},
    {0},
};

static Error *refuse_for_wide_scope(const RecordOptions *options, const char *flag)
{
    const char *misfit = options->heap_interval ? "--heap"
                         : options->calls.is_on ? "--calls"
                         : options->with_wall   ? "--wall"
                         : options->no_inherit  ? "--no-inherit"
                                                : NULL;
    return misfit ? error_new("%s does not go with %s, which only takes samples; record a command "
                              "or -p PID instead",
                              misfit, flag)
                  : NULL;
}

Error *record_target_settle(RecordOptions *options, char **arguments)
{
    const Scope *scope = &options->scope;
    int count = (scope->pids.count != 0) + (scope->cgroup != NULL) + scope->is_machine;
    const char *flag = scope->is_machine ? "-a" : scope->cgroup ? "--cgroup" : "-p";
    if (count > 1)
        return error_new("-p, --cgroup and -a exclude one another; give one");
    if (!count && !*arguments)
        return error_new("an argument is missing; use: dprof record [OPTIONS] [--] COMMAND..., or "
                         "-p PID for a process that is running");
    if (count && *arguments)
        return error_new("%s takes no command, but '%s' follows; %s", flag, *arguments,
                         scope->pids.count && !(*arguments)[strspn(*arguments, "0123456789")]
                             ? "put commas between the ids"
                             : "limit the time with --duration");
    options->command = *arguments ? arguments : NULL;
    options->pid = scope->pids.count ? (pid_t)scope->pids.items[0] : 0;
    if (scope_is_wide(scope))
        return refuse_for_wide_scope(options, flag);
    if (options->pid && options->calls.is_on)
        return error_new("--calls cannot start in a running process, since code is patched only "
                         "before its threads run; restart it under 'dprof record --calls', or "
                         "sample it with -p alone");
    if (options->heap_interval && options->no_inherit && scope->pids.count > 1)
        return error_new("--heap with --no-inherit takes one process; record each by itself");
    options->invites_runtime = options->pid && options->heap_interval;
    return NULL;
}
