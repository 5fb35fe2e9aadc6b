#include "cmd/record_slips.h"

#include <ctype.h>
#include <unistd.h>

#include "base/units.h"
#include "cmd/options.h"
#include "cmd/output.h"
#include "syscalls/choice.h"

static Error *parse_name(const Option *option, const char *text, void *choice)
{
    return syscall_choice_add(choice, text);
}

static bool succeeded(Error *error)
{
    bool is_success = !error;
    error_free(error);
    return is_success;
}

static bool starts_with_value(char **command)
{
    const char *option = command[-1];
    if (strcmp(option, "--heap") == 0)
        return succeeded(units_parse_size(*command, &(uint64_t){0}));
    return strcmp(option, "--syscalls") == 0 &&
           succeeded(options_split(NULL, *command, &(SyscallChoice){0}, parse_name));
}

// Other options would not tell: "uname -a" is a command.
static bool names_a_target(char **words)
{
    for (; *words; words++) {
        bool is_pid_option = strcmp(*words, "-p") == 0 || strcmp(*words, "--pid") == 0;
        if (strcmp(*words, "--") == 0 ||
            (is_pid_option && words[1] && isdigit((unsigned char)*words[1])))
            return true;
    }
    return false;
}

Error *record_slips_refuse(char **command)
{
    if (!*command || !starts_with_value(command) || !names_a_target(command + 1))
        return NULL;
    return error_new("%s takes its value after '='; write %s=%s, or put -- before %s if "
                     "that is the command",
                     command[-1], command[-1], *command, *command);
}

static bool is_program(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0;
    char path[4096];
    for (const char *at = getenv("PATH"); at && *at; at += strcspn(at, ":"), at += *at == ':') {
        snprintf(path, sizeof path, "%.*s/%s", (int)strcspn(at, ":"), at, name);
        if (access(path, X_OK) == 0)
            return true;
    }
    return false;
}

void record_slips_warn(char **command)
{
    if (*command && command[1] && starts_with_value(command) && is_program(*command) &&
        is_program(command[1]))
        output_message("running %s as the command; if that is the option's value, write %s=%s",
                       *command, command[-1], *command);
}

Error *record_slips_explain(char **command, Error *error)
{
    if (!starts_with_value(command))
        return error;
    error_free(error);
    return error_new("cannot run %s; if that is the option's value, write %s=%s", *command,
                     command[-1], *command);
}
