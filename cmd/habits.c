#include "cmd/habits.h"

#include <string.h>

#include "base/common.h"

typedef struct {
    const char *words, *advice; // the words are between spaces; NULL ends a table
} Habit;

static const Habit OF_RECORDING[] = {
    {"g call-graph", "whole stacks are always recorded, so leave it out"},
    {"off-cpu", "use --wall"},
    {0},
};

static const Habit OF_READING[] = {
    {"heap", "it is for 'dprof record', and the views take --metric alloc-bytes"},
    {"leaks", "it is for 'dprof report', and other views take --metric live-bytes"},
    {"short-lived", "it is for 'dprof report', and other views take --metric short-lived-count"},
    {"peak", "the views take --metric peak-bytes"},
    {"off-cpu", "record with --wall, and use --metric off-cpu"},
    {"stdio", "'dprof report' always prints text, and 'dprof tui' is the browser"},
    {"no-children", "'dprof report' shows both costs, and sorts by self"},
    {"children cum", "use 'dprof report --sort total'"},
    {"g call-graph tree peek", "use 'dprof graph'"},
    {"top text", "use 'dprof report'"},
    {"list disasm weblist", "use 'dprof annotate FUNCTION'"},
    {"http", "use 'dprof serve'"},
    {"inuse_space", "use --metric live-bytes"},
    {"inuse_objects", "use --metric live-count"},
    {"alloc_space", "use --metric alloc-bytes"},
    {"alloc_objects", "use --metric alloc-count"},
    {"sample_index", "use --metric"},
    {"nodecount", "use --limit, with 'dprof report' or 'dprof export --format dot'"},
    {"nodefraction", "use --min-percent, with 'dprof graph' or 'dprof export --format dot'"},
    {"noinlines", "use --no-inline"},
    {"diff_base", "use --base"},
    {0},
};

static const Habit OF_SORTING[] = {
    {"dso", "use --by module"},   {"sym symbol", "use --by function"},
    {"srcline", "use --by line"}, {"comm tid", "use --by thread"},
    {"pid", "use --by process"},  {0},
};

static const Habit OF_COMMANDS[] = {
    {"script", "use 'dprof export --format perf-script'"},
    {"stat", "'dprof info' has a recording's totals; see 'man dprof-migrating'"},
    {"list", "'man dprof-record' lists the events, and 'dprof doctor' says what works here"},
    {"version", "use 'dprof --version'"},
    {0},
};

static const char *find(const Habit *habits, const char *word, size_t size)
{
    for (; habits->words; habits++)
        for (const char *at = habits->words; *at; at += strcspn(at, " "), at += *at == ' ')
            if (strcspn(at, " ") == size && strncmp(at, word, size) == 0)
                return habits->advice;
    return NULL;
}

const char *habits_advise_on_option(const char *command, const char *name, size_t size)
{
    bool records = strcmp(command, "record") == 0 || strcmp(command, "top") == 0 ||
                   strcmp(command, "agent") == 0;
    return find(records ? OF_RECORDING : OF_READING, name, size);
}

const char *habits_advise_on_order(const char *order)
{
    return find(OF_SORTING, order, strcspn(order, ","));
}

const char *habits_advise_on_command(const char *name)
{
    return find(OF_COMMANDS, name, strlen(name));
}
