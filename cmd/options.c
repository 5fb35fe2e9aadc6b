#include "cmd/options.h"

#include <getopt.h>
#include <stdio.h>

#include "base/buffer.h"
#include "cmd/habits.h"

enum { HELP_COLUMN = 28, HELP_WIDTH = 80, FIRST_LONG_CODE = 256 };

bool option_has_name(const Option *option, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (option->name[i] != (text[i] == '_' ? '-' : text[i]))
            return false;
    return !option->name[length];
}

bool option_argument_is_optional(const Option *option)
{
    return option->argument && option->argument[0] == '[';
}

TextSpan options_find_secret(const Option *option, const char *text)
{
    if (!text)
        return (TextSpan){0};
    if (option->is_secret)
        return (TextSpan){0, strlen(text)};
    bool is_url = option->argument && strcmp(option->argument, "URL") == 0;
    return is_url ? secrets_find_in_url(text) : (TextSpan){0};
}

static Error *parse_value(const Setting *setting, const char *text)
{
    const Option *option = setting->option;
    if (option->argument || !text)
        return option->parse(option, text, setting->field);
    bool is_on = false;
    TRY(option_boolean(option, text, &is_on));
    return is_on ? option->parse(option, NULL, setting->field) : NULL;
}

Error *options_apply(ParsedLine *line, Setting *setting, const char *text, Origin origin)
{
    const char *copy = text ? arena_copy(&line->texts, text, strlen(text)) : NULL;
    if (text && !copy)
        return error_no_memory();
    TextSpan secret = options_find_secret(setting->option, text);
    if (secret.size)
        TRY(secrets_add(text + secret.start, secret.size));
    TRY(secrets_mask_error(parse_value(setting, copy)));
    setting->origin = origin;
    return vector_push(&setting->texts, copy);
}

void parsed_line_free(ParsedLine *line)
{
    VECTOR_EACH (setting, &line->settings)
        vector_free(&setting->texts);
    vector_free(&line->settings);
    vector_free(&line->complaints);
    arena_free(&line->texts);
}

// The tables in the form that getopt_long takes.
typedef struct {
    ParsedLine *line;
    VECTOR(struct option) long_options;
    Buffer letters;
} Syntax;

static void syntax_free(Syntax *syntax)
{
    vector_free(&syntax->long_options);
    buffer_free(&syntax->letters);
}

static Error *syntax_add(Syntax *syntax, const Option *option, void *field)
{
    int code = FIRST_LONG_CODE + (int)syntax->line->settings.count;
    int takes = option_argument_is_optional(option) ? optional_argument : option->argument != NULL;
    TRY(vector_push(&syntax->line->settings, (Setting){option, field}));
    TRY(vector_push(&syntax->long_options, (struct option){option->name, takes, NULL, code}));
    if (option->letter)
        buffer_put_format(&syntax->letters, takes == required_argument ? "%c:" : "%c",
                          option->letter);
    if (!strchr(option->name, '-'))
        return NULL;
    char *alias = arena_copy(&syntax->line->texts, option->name, strlen(option->name));
    if (!alias)
        return error_no_memory();
    for (char *dash = alias; (dash = strchr(dash, '-'));)
        *dash = '_';
    return vector_push(&syntax->long_options, (struct option){alias, takes, NULL, code});
}

static Error *syntax_build(Syntax *syntax, const OptionGroup *groups, void *options)
{
    for (const OptionGroup *group = groups; group->options; group++)
        for (const Option *option = group->options; option->name; option++)
            TRY(syntax_add(syntax, option, (char *)options + group->offset + option->offset));
    TRY(vector_push(&syntax->long_options, (struct option){"help", no_argument, NULL, 'h'}));
    TRY(vector_push(&syntax->long_options, (struct option){0}));
    return buffer_check(&syntax->letters);
}

static Setting *syntax_find(const Syntax *syntax, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &syntax->line->settings.items[code - FIRST_LONG_CODE];
    VECTOR_EACH (setting, &syntax->line->settings)
        if (code && setting->option->letter == code)
            return setting;
    return NULL;
}

static Error *explain_unknown(const char *command, const char *word)
{
    size_t size = strcspn(word, "="), dashes = strspn(word, "-"); // its value may be a secret
    const char *advice = habits_advise_on_option(command, word + dashes, size - dashes);
    if (advice)
        return error_new("unknown option %.*s; %s", (int)size, word, advice);
    return error_new("unknown option %.*s; 'dprof %s --help' lists the options", (int)size, word,
                     command);
}

static Error *misuse(const Syntax *syntax, char **argv)
{
    if (optopt == 'h')
        return error_new("--help takes no value; give it alone");
    const Setting *setting = syntax_find(syntax, optopt);
    if (setting && setting->option->argument)
        return error_new("%s needs a value: %s", argv[optind - 1], setting->option->argument);
    if (setting)
        return error_new("--%s takes no value; give it alone", setting->option->name);
    return explain_unknown(argv[0], optopt ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
}

// The word that getopt looks at next, if that is an option.
static const char *next_option(char **argv, bool stop_at_argument)
{
    for (char **word = argv + optind; *word; word++) {
        if (**word == '-' && (*word)[1])
            return *word;
        if (stop_at_argument)
            break;
    }
    return NULL;
}

// pprof's long options have one dash. getopt would read -hide as -h, and -inuse_space as -i FILE.
static Error *refuse_single_dash(const Syntax *syntax, const char *command, const char *word)
{
    size_t size = word && word[1] != '-' ? strcspn(word + 1, "=") : 0;
    if (size < 2 || strcmp(word, "-help") == 0)
        return NULL;
    VECTOR_EACH (known, &syntax->long_options)
        if (known->name && strlen(known->name) == size && strncmp(known->name, word + 1, size) == 0)
            return error_new("unknown option -%s; did you mean --%s?", known->name, known->name);
    return word[1] == 'h' || habits_advise_on_option(command, word + 1, size)
               ? explain_unknown(command, word)
               : NULL;
}

// getopt takes any unique prefix, which a later option could make ambiguous in users' scripts.
static Error *require_whole_name(const Option *option, char **argv)
{
    const char *word = optarg && optarg == argv[optind - 1] ? argv[optind - 2] : argv[optind - 1];
    size_t length = strcspn(word, "=");
    if (length == strlen("--") + strlen(option->name))
        return NULL;
    return error_new("unknown option %.*s; did you mean --%s?", (int)length, word, option->name);
}

Error *options_parse(const OptionGroup *groups, bool stop_at_argument, char **argv, void *options,
                     ParsedLine *line)
{
    SCOPED(syntax_free) Syntax syntax = {line};
    buffer_put_text(&syntax.letters, stop_at_argument ? "+h" : "h");
    TRY(syntax_build(&syntax, groups, options));
    int argc = 0;
    while (argv[argc])
        argc++;
    opterr = 0;
    for (;;) {
        TRY(refuse_single_dash(&syntax, argv[0], next_option(argv, stop_at_argument)));
        int code =
            getopt_long(argc, argv, buffer_text(&syntax.letters), syntax.long_options.items, NULL);
        if (code == -1)
            break;
        line->wants_help = code == 'h';
        if (line->wants_help)
            return NULL;
        Setting *setting = syntax_find(&syntax, code);
        if (!setting)
            return misuse(&syntax, argv);
        const Option *option = setting->option;
        if (code >= FIRST_LONG_CODE)
            TRY(require_whole_name(option, argv));
        TRY(error_wrap(options_apply(line, setting, optarg, FROM_FLAG), "--%s", option->name));
        TextSpan secret = options_find_secret(option, optarg);
        if (secret.size) // any user can read a command line
            memset(optarg + secret.start, '*', secret.size);
    }
    line->arguments = argv + optind;
    return NULL;
}

static void print_option(const Option *option)
{
    int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    used += printf("--%s", option->name);
    if (option->argument)
        used += printf(option_argument_is_optional(option) ? "%s" : " %s", option->argument);
    for (const char *text = option->help; *text; used = 0) {
        size_t length = strlen(text), room = HELP_WIDTH - HELP_COLUMN;
        const char *space = length > room ? memrchr(text, ' ', room + 1) : NULL;
        if (space)
            length = (size_t)(space - text);
        if ((size_t)used + 1 + length > HELP_WIDTH) {
            putchar('\n');
            used = 0;
        }
        printf("%*s%.*s\n", LARGER(HELP_COLUMN - used, 1), "", (int)length, text);
        text += length + (space != NULL);
    }
    if (option->variable)
        printf("%*s[$%s]\n", HELP_COLUMN, "", option->variable);
}

void options_print_help(const OptionGroup *groups)
{
    for (const OptionGroup *group = groups; group->options; group++) {
        if (group->title)
            printf("\n%s:\n", group->title);
        for (const Option *option = group->options; option->name; option++)
            print_option(option);
    }
}
