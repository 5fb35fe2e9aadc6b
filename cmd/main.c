#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/spelling.h"
#include "cmd/command.h"
#include "cmd/completion.h"
#include "cmd/gperftools.h"
#include "cmd/habits.h"
#include "cmd/output.h"
#include "cmd/settings.h"

static const Command *const commands[] = {
    &record_command, &report_command,   &graph_command,    &replay_command, &flame_command,
    &tui_command,    &annotate_command, &diff_command,     &info_command,   &export_pprof_command,
    &export_command, &pack_command,     &snapshot_command, &top_command,    &serve_command,
    &agent_command,  &upload_command,   &doctor_command,
};

static void print_overview(FILE *stream)
{
    fputs("dprof: a profiler for native Linux programs\n\n"
          "Usage: dprof COMMAND [OPTIONS]\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  dprof record -- ./server --port 8080\n"
          "  dprof report\n"
          "  dprof flame\n\n"
          "'dprof COMMAND --help' describes a command; 'dprof --version' gives the version.\n",
          stream);
}

static void print_help(const Command *command)
{
    printf("Usage: dprof %s [OPTIONS]%s%s\n\n%s\n", command->name, command->arguments ? " " : "",
           command->arguments ? command->arguments : "", command->description);
    options_print_help(command->groups);
    printf("\nExamples:\n%s\n\nThe manual: man dprof-%s\n", command->examples, command->name);
}

static Error *check_arguments(const Command *command, const ParsedLine *line)
{
    char **arguments = line->arguments;
    size_t count = 0;
    while (arguments[count])
        count++;
    if (count < command->least_arguments)
        return error_new("an argument is missing; use: dprof %s [OPTIONS] %s", command->name,
                         command->arguments);
    if (count > command->most_arguments)
        return error_new(
            "unexpected argument '%s'; %ssee 'dprof %s --help'", arguments[command->most_arguments],
            settings_find(line, "input") ? "name a trace with -i FILE, or " : "", command->name);
    return NULL;
}

static Error *complete(const Command *command, void *options, ParsedLine *line)
{
    if (command->complete)
        return command->complete(options, line);
    TRY(settings_read_variables(line));
    VECTOR_EACH (complaint, &line->complaints)
        output_message("%s", *complaint);
    return NULL;
}

static Error *parse_and_run(const Command *command, char **argv, void *options, ParsedLine *line,
                            int *status)
{
    *status = command->runs_command ? STATUS_OWN_FAILURE : STATUS_USAGE;
    TRY(options_parse(command->groups, command->runs_command, argv, options, line));
    if (!line->wants_help) {
        TRY(check_arguments(command, line));
        TRY(complete(command, options, line));
    }
    *status = 0;
    if (line->wants_help)
        print_help(command);
    else
        TRY(command->run(options, line->arguments, status));
    return NULL;
}

static Error *run_command(const Command *command, char **argv, int *status)
{
    SCOPED(parsed_line_free) ParsedLine line = {0};
    *status = command->runs_command ? STATUS_OWN_FAILURE : STATUS_FAILURE;
    AUTO_FREE char *options = NULL;
    TRY(ALLOCATE(&options, command->options_size));
    memcpy(options, command->defaults, command->options_size);
    Error *error = parse_and_run(command, argv, options, &line, status);
    if (command->release)
        command->release(options);
    if (!error && !command->runs_command && buffer_any_has_failed())
        error = error_new(
            "out of memory, so parts of the output may be blank; free some, and try again");
    if (error && error_code(error) == ERROR_USAGE)
        *status = STATUS_USAGE;
    if (error && error_code(error) == ENOMEM && *status == STATUS_USAGE)
        *status = STATUS_FAILURE;
    if (error && !*status && command->runs_command)
        *status = STATUS_OWN_FAILURE;
    return error;
}

static Error *explain_unknown(const char *name)
{
    const char *advice = habits_advise_on_command(name), *nearest = NULL;
    if (advice)
        return error_new("unknown command '%s'; %s", name, advice);
    size_t length = strlen(name), least = 2 + (length > 4);
    for (size_t i = 0; length > 2 && i < COUNT_OF(commands); i++) {
        const char *known = commands[i]->name;
        size_t distance = strncmp(known, name, length) == 0 ? 1 : spelling_distance(known, name);
        if (distance < least) {
            least = distance;
            nearest = known;
        }
    }
    if (nearest)
        return error_new("unknown command '%s'; did you mean '%s'?", name, nearest);
    return error_new("unknown command '%s'; 'dprof --help' lists the commands", name);
}

static Error *dispatch(char **argv, int *status)
{
    const char *name = argv[0];
    if (strcmp(name, "--version") == 0) {
        puts("dprof " DPROF_VERSION);
        return NULL;
    }
    if (strcmp(name, GPERFTOOLS_COMMAND) == 0) {
        *status = gperftools_serve();
        return NULL;
    }
    if (strcmp(name, COMPLETION_COMMAND) == 0)
        return completion_answer(commands, COUNT_OF(commands));
    if (strcmp(name, "help") == 0 && argv[1]) {
        name = argv[1];
        argv[1] = "--help";
    } else if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 ||
               strcmp(name, "-h") == 0) {
        print_overview(stdout);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return run_command(commands[i], argv, status);
    *status = STATUS_USAGE;
    return explain_unknown(name);
}

// A file opened later must not land on a standard descriptor that the caller closed. These
// stand-ins close on exec, so a target still finds them closed, and writes to them fail.
static void reserve_standard_descriptors(void)
{
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    int status = 0;
    Error *error = dispatch(argv + 1, &status);
    if (!error)
        error = output_flush(stdout, "standard output");
    if (!error)
        return status;
    output_error(error);
    error_free(error);
    return status ? status : STATUS_FAILURE;
}
