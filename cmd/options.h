// Options are declared once, in tables, from which both the parser and --help are made.
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "cmd/secrets.h"

typedef struct Option Option;

// Stores `text` (NULL for a flag) in `field`, which lies at option->offset in the group's struct.
// After a bad variable the command goes on, so a failure must leave the field as it was.
typedef Error *OptionParser(const Option *option, const char *text, void *field);

// The tables give the first fields by position.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct Option {
    const char *name; // NULL ends a table
    char letter;
    // Its name in the help; NULL for a flag. "[=NAME]" may be left out, and `text` is then NULL.
    const char *argument;
    const char *help;
    OptionParser *parse;
    size_t offset;
    const char *const *choices; // for option_choice; ends in NULL
    uint64_t lowest, highest;   // for option_whole
    const char *variable;       // of the environment, which is read if the option is not given
    const char *usual;          // the text that is parsed if nothing else sets it
    bool is_secret;             // its value is never shown, and its variable not passed on
};

// `text` is `length` bytes, and may have underscores for the name's dashes.
bool option_has_name(const Option *option, const char *text, size_t length);
bool option_argument_is_optional(const Option *option);

typedef struct {
    const char *title;
    const Option *options;
    size_t offset; // of the group's struct in the command's options
} OptionGroup;

enum { MOST_OPTION_GROUPS = 16 };

// By the type of their field:
OptionParser option_flag;     // bool
OptionParser option_boolean;  // bool: true, false, yes, no, on, off, 1 or 0; NULL is true
OptionParser option_text;     // const char *
OptionParser option_folder;   // const char *: one that exists
OptionParser option_folders;  // TextList: one item each time it is given
OptionParser option_choice;   // an enum or int: the index among the choices
OptionParser option_whole;    // uint64_t
OptionParser option_percent;  // double
OptionParser option_duration; // uint64_t, in ns

// For another program's option that is accepted and has no effect, and so no field. Its help says
// why. If `usual` is set, it takes a boolean, and that one is what happens anyway.
OptionParser option_unhonoured;

// Calls `parse` for each item of a comma-separated list.
MUST_CHECK Error *options_split(const Option *option, const char *list, void *field,
                                OptionParser *parse);

// Each beats those before it.
typedef enum { FROM_DEFAULT, FROM_VARIABLE, FROM_FILE, FROM_FLAG } Origin;

// An option of the command that runs, and what it was given.
typedef struct {
    const Option *option;
    void *field;
    Origin origin;
    TextList texts; // one for each time; NULL where there was no value
} Setting;

// The options point into it, so it must outlive them.
typedef struct {
    char **arguments; // what is left after the options; ends in NULL
    bool wants_help;
    VECTOR(Setting) settings; // one for each option
    TextList complaints;      // about variables and files, which were left out
    Arena texts;
} ParsedLine;

void parsed_line_free(ParsedLine *line);

// argv[0] is the command's name. With `stop_at_argument`, options end at the first other word.
// Names may have underscores for their dashes. Secrets in `argv` are overwritten.
MUST_CHECK Error *options_parse(const OptionGroup *groups, bool stop_at_argument, char **argv,
                                void *options, ParsedLine *line);

// Parses a copy of `text`, which for a flag may be a boolean. The error holds no secret.
MUST_CHECK Error *options_apply(ParsedLine *line, Setting *setting, const char *text,
                                Origin origin);

// The secret part of an option's value: all of it, or a URL's password. Its size is 0 for none.
TextSpan options_find_secret(const Option *option, const char *text);

void options_print_help(const OptionGroup *groups);
