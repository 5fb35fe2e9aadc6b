#include "cmd/completion.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/events.h"
#include "profile/calls.h"
#include "profile/heap.h"
#include "profile/profile.h"
#include "profile/syscalls.h"

// What the shell lists for a value, by the value's name in a table or a usage line.
static const struct {
    const char *name, *kind;
} LISTED_BY_SHELL[] = {
    {"FILE", "files"},   {"[FILE]", "files"}, {"PATH", "files"},  {"PLACE", "files"},
    {"BEFORE", "files"}, {"AFTER", "files"},  {"DIR", "folders"}, {"PID", "pids"},
    {"PID,...", "pids"}, {"USER", "users"},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

// `rest` is the part of `word` that is to be completed.
static void begin_answer(const char *kind, const char *word, const char *rest)
{
    printf("%s\n%.*s\n", kind, (int)(rest - word), word);
}

static void offer(const char *typed, const char *word, const char *description)
{
    if (starts_with(word, typed))
        printf("%s%s%s\n", word, description ? "\t" : "", description ? description : "");
}

static void offer_events(const char *typed)
{
    for (size_t i = 0; event_common_name(i); i++)
        offer(typed, event_common_name(i), NULL);
}

// All that dprof records, as reading the trace could take long.
static void offer_metrics(const char *typed)
{
    static const char *const names[] = {"cpu",          SAMPLES_METRIC, WALL_METRIC,
                                        OFF_CPU_METRIC, TIME_METRIC,    CALLS_METRIC};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        offer(typed, names[i], NULL);
    for (size_t i = NOT_HEAP + 1; i < HEAP_METRIC_END; i++)
        offer(typed, HEAP_METRICS[i].name, NULL);
    for (size_t i = 0; i < SYSCALL_FIGURES; i++)
        offer(typed, SYSCALL_METRICS[i], NULL);
    if (*typed) // they would crowd the whole list
        offer_events(typed);
}

static const char *kind_of_value(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(LISTED_BY_SHELL); i++)
        if (strlen(LISTED_BY_SHELL[i].name) == length && starts_with(name, LISTED_BY_SHELL[i].name))
            return LISTED_BY_SHELL[i].kind;
    return "words";
}

static void answer_value(const Option *option, const char *word, const char *value)
{
    const char *name = option && option->argument ? option->argument : "";
    const char *dots = strstr(name, "...");
    const char *separator = dots ? strrchr(value, dots[-1]) : NULL;
    const char *typed = separator ? separator + 1 : value;
    begin_answer(kind_of_value(name, strlen(name)), word, typed);
    if (option && option->choices) {
        for (const char *const *choice = option->choices; *choice; choice++)
            offer(typed, *choice, NULL);
    } else if (strstr(name, "BOOL")) {
        offer(typed, "true", NULL);
        offer(typed, "false", NULL);
    } else if (strcmp(name, "METRIC") == 0) {
        offer_metrics(typed);
    } else if (starts_with(name, "EVENT")) {
        offer_events(typed);
    }
}

static void answer_options(const Command *command, const char *word)
{
    begin_answer("words", word, word);
    const char *typed = word + strspn(word, "-");
    for (const OptionGroup *group = command->groups; group->options; group++) {
        for (const Option *option = group->options; option->name; option++) {
            if (option->parse == option_unhonoured)
                continue;
            if (typed == word + 1 && *typed && *typed == option->letter)
                printf("%s\t%s\n", word, option->help);
            else if ((typed != word + 1 || !*typed) && starts_with(option->name, typed))
                printf("--%s\t%s\n", option->name, option->help);
        }
    }
    offer(word, "--help", "describe this command");
}

static void answer_argument(const Command *command, size_t position, const char *word)
{
    if (position >= command->most_arguments) {
        if (*word)
            begin_answer("words", word, word);
        else
            answer_options(command, word);
        return;
    }
    const char *name = command->arguments;
    for (; position && strchr(name, ' '); position--)
        name = strchr(name, ' ') + 1;
    begin_answer(kind_of_value(name, strcspn(name, " ")), word, word);
}

// By its long name, or with no length, by the letter at `text`.
static const Option *find_option(const Command *command, const char *text, size_t length)
{
    for (const OptionGroup *group = command->groups; group->options; group++)
        for (const Option *option = group->options; option->name; option++)
            if (length ? option_has_name(option, text, length) : option->letter == *text)
                return option;
    return NULL;
}

static bool needs_value(const Option *option)
{
    return option && option->argument && !option_argument_is_optional(option);
}

// The option that a word such as --input=a or -qoa ends with, if it is known. *value is NULL
// unless the word holds that too.
static const Option *read_option(const Command *command, const char *word, const char **value)
{
    *value = NULL;
    if (word[1] == '-') {
        const char *name = word + 2;
        size_t length = strcspn(name, "=");
        if (name[length])
            *value = name + length + 1;
        return length ? find_option(command, name, length) : NULL;
    }
    for (const char *letter = word + 1; *letter; letter++) {
        const Option *option = find_option(command, letter, 0);
        if (needs_value(option)) {
            *value = letter[1] ? letter + 1 : NULL;
            return option;
        }
    }
    return NULL;
}

// words[0] is the command's name, and words[last] is being typed.
static void answer_for_command(const Command *command, const char *const *words, size_t last)
{
    const char *word = words[last], *value = NULL;
    bool takes_options = true;
    size_t arguments = 0, i = 1;
    for (; i < last; i++) {
        if (takes_options && strcmp(words[i], "--") == 0) {
            takes_options = false;
        } else if (takes_options && words[i][0] == '-' && words[i][1]) {
            const Option *option = read_option(command, words[i], &value);
            if (needs_value(option) && !value && ++i == last) {
                answer_value(option, word, word);
                return;
            }
        } else if (command->runs_command) {
            break;
        } else {
            arguments++;
        }
    }
    if (i == last && takes_options && *word == '-') {
        const Option *option = read_option(command, word, &value);
        if (value)
            answer_value(option, word, value);
        else
            answer_options(command, word);
    } else if (command->runs_command) {
        printf("command\n%zu\n", i);
    } else {
        answer_argument(command, arguments, word);
    }
}

static void answer(const Command *const *commands, size_t count, const char *const *words,
                   size_t last)
{
    for (size_t i = 0; last && i < count; i++) {
        if (strcmp(commands[i]->name, words[0]) == 0) {
            answer_for_command(commands[i], words, last);
            return;
        }
    }
    const char *word = words[last];
    begin_answer("words", word, word);
    if (!last || (last == 1 && strcmp(words[0], "help") == 0))
        for (size_t i = 0; i < count; i++)
            offer(word, commands[i]->name, commands[i]->summary);
    if (!last)
        offer(word, "help", "describe a command");
    if (!last && *word) {
        offer(word, "--help", "list the commands");
        offer(word, "--version", "print the version");
    }
}

Error *completion_answer(const Command *const *commands, size_t count)
{
    SCOPED(buffer_free) Buffer input = {0};
    TRY(file_read_rest(STDIN_FILENO, "standard input", &input));
    const char *text = buffer_text(&input);
    TRY(buffer_check(&input));
    AUTO_VECTOR TextList words = {0};
    for (size_t at = 0; at < buffer_size(&input); at += strlen(text + at) + 1)
        TRY(vector_push(&words, text + at));
    // The answer repeats a part of the last word, which must not add lines to it.
    if (words.count && !strchr(words.items[words.count - 1], '\n'))
        answer(commands, count, words.items, words.count - 1);
    return NULL;
}
