// Sets the options that the command line left alone: from a file, then from variables, and last
// to their defaults. What is wrong with a variable becomes one of the line's complaints.
#pragma once

#include "cmd/options.h"

typedef enum { FILE_BY_FLAG, FILE_BY_VARIABLE, FILE_BY_DEFAULT } FileChoice;

// Reads lines of TOML such as `log_level = "debug"`. Call it before settings_read_variables. Unless
// a flag named the file, a bad key or value is only complained of. A file that is not well formed
// is an error, and sets nothing; so is one that nobody named and another user can write.
MUST_CHECK Error *settings_read_file(ParsedLine *line, const char *path, FileChoice choice);

// An empty variable counts as unset. One that holds a secret leaves the environment.
MUST_CHECK Error *settings_read_variables(ParsedLine *line);

// By its name, with dashes or underscores; NULL if the command has no such option.
Setting *settings_find(const ParsedLine *line, const char *name);

// Adds the error to the complaints, and frees it. It is about `subject`, which is left out.
MUST_CHECK Error *settings_complain(ParsedLine *line, const char *subject, Error *error);

// Complains of each option that was asked for and is not honoured.
MUST_CHECK Error *settings_list_unhonoured(ParsedLine *line);

// Appends "name: value (where it came from)" for each option that has a value, with no secret.
void settings_describe(const ParsedLine *line, Buffer *out);
