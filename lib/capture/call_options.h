// Which calls a user asked for.
#pragma once

#include <regex.h>

#include "capture/value_specs.h"

typedef enum { CHOICE_TRACE, CHOICE_LEAVE, CHOICE_BENEATH, CHOICE_VALUES } ChoiceKind;

// NAME[@MODULE]. A name with any of .?*+^$|()[]{} is also tried as a regular expression.
typedef struct {
    ChoiceKind kind;
    const char *text; // as it was given
    char *name;
    const char *module; // the start of a file's name; NULL for the program
    regex_t *pattern;   // or NULL
    bool has_matched;
} CallChoice;

// PATTERN[@SPEC,...], from -A or -R. With no specs it asks for what the types say.
typedef struct {
    CallChoice choice;
    bool is_for_result;
    ValueSpecs specs;
} ValueRequest;

typedef struct {
    bool is_on, only_counts, no_library_calls;
    uint64_t most_depth, least_time; // 0 for any
    VECTOR(CallChoice) choices;
    bool takes_all_values;
    VECTOR(ValueRequest) value_requests;
} CallOptions;

void call_options_free(CallOptions *options);

// `text` must outlive the options.
MUST_CHECK Error *call_options_add(CallOptions *options, ChoiceKind kind, const char *text);
MUST_CHECK Error *call_options_add_values(CallOptions *options, bool is_for_result,
                                          const char *text);

bool call_options_take_values(const CallOptions *options);
bool call_options_have(const CallOptions *options, ChoiceKind kind);
bool call_options_name_libraries(const CallOptions *options);

// A function of some module.
typedef struct {
    const char *module; // the file's name
    bool is_in_program;
    const char *symbol, *name; // the second is demangled
} Candidate;

bool call_choice_is_for_module(const CallChoice *choice, const Candidate *candidate);
bool call_choice_matches(CallChoice *choice, const Candidate *candidate);

typedef struct {
    bool is_traced, begins_scope;
} Verdict;

// Whether anything in the module may be chosen.
bool call_options_cover(const CallOptions *options, const Candidate *candidate);

// The last choice that matches decides.
Verdict call_options_judge(const CallOptions *options, const Candidate *candidate);

// The text of the first choice that no function has met, or NULL.
const char *call_options_unmatched(const CallOptions *options);
