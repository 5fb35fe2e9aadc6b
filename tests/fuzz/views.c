// The reading commands, run as from the command line.
#include <getopt.h>

#include "cmd/command.h"
#include "cmd/site.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_WORDS = 16 };

// "@" is the input, where it comes a second time.
static const struct {
    const Command *command;
    const char *options;
} views[] = {
    {&report_command, ""},
    {&report_command, "--format json --sort total"},
    {&report_command, "--format csv --by line"},
    {&report_command, "--by thread --no-inline"},
    {&report_command, "--by module --time 1ms-40ms"},
    {&report_command, "--leaks"},
    {&report_command, "--short-lived --format json"},
    {&report_command, "--metric peak-bytes"},
    {&report_command, "--at peak"},
    {&report_command, "--since first --at second"},
    {&report_command, "--metric time --sort p99"},
    {&report_command, "--metric syscalls"},
    {&report_command, "--no-idle --by process"},
    {&report_command, "--base @ --normalize"},
    {&report_command, "--time last-20ms --base-time previous --format json"},
    {&graph_command, "--min-percent 0"},
    {&graph_command, "--inverted --fold-recursion --by thread --hide e$"},
    {&graph_command, "--base @ main"},
    {&info_command, ""},
    {&info_command, "--format json"},
    {&replay_command, "--timestamps"},
    {&replay_command, "--focus a --ignore b --depth 3 --min-time 1us --time 1us-"},
    {&replay_command, "--slowest 2 square"},
    {&annotate_command, ""},
    {&flame_command, "-o -"},
    {&flame_command, "-o - --inverted --base @"},
    {&flame_command, "-o - --format html"},
    {&export_pprof_command, "-o -"},
    {&export_command, "--format folded --focus a"},
    {&export_command, "--format speedscope"},
    {&export_command, "--format chrome"},
    {&export_command, "--format callgrind"},
    {&export_command, "--format perf-script"},
    {&export_command, "--format dot"},
    {&pack_command, "-o - --with-code"},
    {&serve_command},
};

// What a page asks its server for.
static Error *serve(const char *path)
{
    SCOPED(input_options_release) InputOptions options = {path, .no_debuginfod = true};
    SCOPED(site_release) Site *site = NULL;
    TRY(site_open(&options, SYNTAX_ATT, &site));
    HttpParameter parameters[] = {{"function", "1"},  {"hide", "^a"},    {"threads", "0.1"},
                                  {"steps", "1-300"}, {"range", "1us-"}, {"time", "1ms-"}};
    HttpRequest request = {.parameters = {parameters, COUNT_OF(parameters)}};
    static const char *const names[] = {"data/code", "data/calls", "data/profile"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        HttpResponse response = {0};
        error_free(site_answer(site, names[i], &request, &response));
        buffer_free(&response.body);
    }
    return NULL;
}

Error *fuzz_view(uint8_t choice, const char *path)
{
    const Command *command = views[choice % COUNT_OF(views)].command;
    if (command == &serve_command)
        return serve(path);
    AUTO_FREE char *text = NULL, *options = NULL;
    TRY(memory_format(&text, "--no-debuginfod -i @ %s", views[choice % COUNT_OF(views)].options));
    char *words[MOST_WORDS + 1] = {(char *)command->name}, **word = words + 1;
    for (char *rest = text; (*word = strtok_r(rest, " ", &rest)); word++)
        *word = **word == '@' ? (char *)path : *word;
    TRY(ALLOCATE(&options, command->options_size));
    memcpy(options, command->defaults, command->options_size);
    SCOPED(parsed_line_free) ParsedLine line = {0};
    optind = 0; // which makes getopt start over
    REQUIRE(!options_parse(command->groups, false, words + 1, options, &line));
    Error *error = command->run(options, line.arguments, &(int){0});
    command->release(options);
    return error;
}
