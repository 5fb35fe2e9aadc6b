#include "capture/call_options.h"

static void call_choice_free(CallChoice *choice)
{
    if (choice->pattern)
        regfree(choice->pattern);
    free(TAKE(choice->pattern));
    free(TAKE(choice->name));
}

void call_options_free(CallOptions *options)
{
    VECTOR_EACH (choice, &options->choices)
        call_choice_free(choice);
    vector_free(&options->choices);
    VECTOR_EACH (request, &options->value_requests) {
        call_choice_free(&request->choice);
        vector_free(&request->specs);
    }
    vector_free(&options->value_requests);
}

static Error *call_choice_parse(ChoiceKind kind, const char *text, CallChoice *choice)
{
    *choice = (CallChoice){kind, text};
    TRY(memory_format(&choice->name, "%s", text));
    char *at = strrchr(choice->name, '@');
    if (at) {
        *at = '\0';
        choice->module = at + 1;
    }
    if (!*choice->name || (at && !*choice->module))
        return error_new("'%s' lacks a name; write FUNCTION, FUNCTION@MODULE or .@MODULE", text);
    if (!strpbrk(choice->name, ".?*+^$|()[]{}"))
        return NULL;
    AUTO_FREE regex_t *pattern = NULL;
    TRY(ALLOCATE(&pattern, 1));
    int code = regcomp(pattern, choice->name, REG_EXTENDED | REG_NOSUB);
    if (!code)
        choice->pattern = TAKE(pattern);
    if (!code || strstr(choice->name, "operator"))
        return NULL;
    char reason[128];
    regerror(code, pattern, reason, sizeof reason);
    return error_new("'%s' is not a regular expression: %s; put \\ before a special character",
                     choice->name, reason);
}

Error *call_options_add(CallOptions *options, ChoiceKind kind, const char *text)
{
    TRY(vector_resize(&options->choices, options->choices.count + 1));
    return call_choice_parse(kind, text, vector_last(&options->choices));
}

static Error *add_item(ValueRequest *request, const char *item, const char **module)
{
    if (!*item)
        return error_new("a spec is empty; write FUNCTION@%s",
                         request->is_for_result ? "retval" : "arg1,arg2");
    if (!value_spec_is_meant(item)) {
        if (*module)
            return error_new("neither '%s' nor '%s' is a spec, and only one can be a module; a "
                             "spec starts with argN, fpargN or retval",
                             *module, item);
        *module = item;
        return NULL;
    }
    ValueSpec spec;
    TRY(value_spec_parse(item, &spec));
    if (request->is_for_result != !spec.number)
        return error_new("'%s' is %s; give it to %s", item,
                         spec.number ? "an argument" : "a result", spec.number ? "-A" : "-R");
    return vector_push(&request->specs, spec);
}

Error *call_options_add_values(CallOptions *options, bool is_for_result, const char *text)
{
    TRY(vector_push(&options->value_requests, (ValueRequest){.is_for_result = is_for_result}));
    ValueRequest *request = vector_last(&options->value_requests);
    AUTO_FREE char *copy = NULL, *chosen = NULL;
    TRY(memory_format(&copy, "%s", text));
    char *items = copy;
    const char *pattern = strsep(&items, "@"), *module = NULL;
    if (!*pattern)
        return error_new("'%s' lacks a name; write FUNCTION or FUNCTION@SPEC,...", text);
    while (items)
        TRY(add_item(request, strsep(&items, ","), &module));
    TRY(memory_format(&chosen, "%s%s%s", pattern, module ? "@" : "", module ? module : ""));
    Error *error = call_choice_parse(CHOICE_VALUES, chosen, &request->choice);
    request->choice.text = text;
    return error;
}

bool call_options_take_values(const CallOptions *options)
{
    return options->takes_all_values || options->value_requests.count;
}

bool call_options_have(const CallOptions *options, ChoiceKind kind)
{
    VECTOR_EACH (choice, &options->choices)
        if (choice->kind == kind)
            return true;
    return false;
}

bool call_options_name_libraries(const CallOptions *options)
{
    VECTOR_EACH (choice, &options->choices)
        if (choice->module && choice->kind != CHOICE_LEAVE)
            return true;
    return false;
}

// Leaving out and taking values apply everywhere, unless a module is named.
bool call_choice_is_for_module(const CallChoice *choice, const Candidate *candidate)
{
    return choice->module ? strncmp(candidate->module, choice->module, strlen(choice->module)) == 0
                          : candidate->is_in_program || choice->kind == CHOICE_LEAVE ||
                                choice->kind == CHOICE_VALUES;
}

bool call_choice_matches(CallChoice *choice, const Candidate *candidate)
{
    bool matches =
        call_choice_is_for_module(choice, candidate) &&
        (strcmp(choice->name, candidate->name) == 0 ||
         strcmp(choice->name, candidate->symbol) == 0 ||
         (choice->pattern && regexec(choice->pattern, candidate->name, 0, NULL, 0) == 0));
    choice->has_matched |= matches;
    return matches;
}

bool call_options_cover(const CallOptions *options, const Candidate *candidate)
{
    VECTOR_EACH (choice, &options->choices)
        if (choice->kind != CHOICE_LEAVE && call_choice_is_for_module(choice, candidate))
            return options->is_on;
    return options->is_on && candidate->is_in_program;
}

Verdict call_options_judge(const CallOptions *options, const Candidate *candidate)
{
    Verdict verdict = {candidate->is_in_program};
    VECTOR_EACH (choice, &options->choices)
        if (choice->kind == CHOICE_TRACE && call_choice_is_for_module(choice, candidate))
            verdict.is_traced = false;
    VECTOR_EACH (choice, &options->choices) {
        if (!call_choice_matches(choice, candidate))
            continue;
        verdict.begins_scope |= choice->kind == CHOICE_BENEATH;
        verdict.is_traced = choice->kind != CHOICE_LEAVE || verdict.begins_scope;
    }
    return verdict;
}

const char *call_options_unmatched(const CallOptions *options)
{
    VECTOR_EACH (choice, &options->choices)
        if (!choice->has_matched)
            return choice->text;
    return NULL;
}
