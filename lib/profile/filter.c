#include "profile/filter.h"

#include <ctype.h>

#include "base/text.h"
#include "profile/rule_reach.h"

enum {
    MOST_GROUPS = 2000, // regcomp recurses for each that is open, and does not mind its stack
};

void filter_free(Filter *filter)
{
    VECTOR_EACH (rule, &filter->rules) {
        if (rule->pattern)
            regfree(rule->pattern);
        free(rule->pattern);
    }
    vector_free(&filter->rules);
    vector_free(&filter->pids);
    vector_free(&filter->tids);
    VECTOR_EACH (comm, &filter->comms)
        free(*comm);
    vector_free(&filter->comms);
}

static size_t count_rules(const Filter *filter, RuleAction action)
{
    size_t count = 0;
    VECTOR_EACH (rule, &filter->rules)
        count += rule->action == action;
    return count;
}

static size_t count_groups(const char *pattern)
{
    size_t count = 0;
    for (const char *at = pattern; *at; at += 1 + (*at == '\\' && at[1]))
        count += *at == '(';
    return count;
}

static bool could_be_name(const char *text)
{
    while (*text && !isalpha((unsigned char)*text))
        text++;
    return *text;
}

Error *filter_add_pattern(Filter *filter, RuleAction action, const char *pattern)
{
    if (count_groups(pattern) > MOST_GROUPS)
        return error_new("a pattern has more than %d groups; use a simpler one", MOST_GROUPS);
    if (action == RULE_FOCUS && count_rules(filter, RULE_FOCUS) == MOST_FOCUS_RULES)
        return error_new("more than %d patterns to focus on; use fewer", MOST_FOCUS_RULES);
    TRY(vector_reserve(&filter->rules, filter->rules.count + 1));
    AUTO_FREE regex_t *compiled = NULL;
    TRY(ALLOCATE(&compiled, 1));
    int code = regcomp(compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (code != 0 && could_be_name(pattern)) // which rule_check_name tells
        return vector_push(&filter->rules, (FrameRule){action, .text = pattern});
    if (code != 0) {
        char reason[128];
        regerror(code, compiled, reason, sizeof reason);
        return error_new("'%s' is not a regular expression (%s); put \\ before a literal "
                         "( ) [ { * + or ?",
                         pattern, reason);
    }
    return vector_push(&filter->rules, (FrameRule){action, TAKE(compiled), pattern});
}

Error *filter_add_comm(Filter *filter, const char *name)
{
    TRY(vector_push(&filter->comms, NULL));
    return memory_format(vector_last(&filter->comms), "%s", name);
}

bool filter_is_selective(const Filter *filter)
{
    return filter->rules.count > count_rules(filter, RULE_HIDE) || filter->pids.count ||
           filter->tids.count || filter->comms.count || filter->no_idle;
}

static bool allows_id(const IdVector *ids, uint64_t id)
{
    VECTOR_EACH (allowed, ids)
        if (*allowed == id)
            return true;
    return !ids->count;
}

// The kernel cuts names short, and users type them whole.
static bool is_named(const char *name, const char *wanted)
{
    return strlen(name) == LONGEST_TASK_NAME ? strncmp(name, wanted, LONGEST_TASK_NAME) == 0
                                             : strcmp(name, wanted) == 0;
}

bool filter_keeps_thread(const Filter *filter, const Profile *profile, const Thread *thread)
{
    const Process *process = &profile->processes.items[thread->process];
    if ((filter->no_idle && thread->is_idle) || !allows_id(&filter->pids, process->key.id) ||
        !allows_id(&filter->tids, thread->key.id))
        return false;
    VECTOR_EACH (comm, &filter->comms)
        if (is_named(profile_text(profile, thread->name), *comm) ||
            (!filter->comms_are_of_threads &&
             is_named(profile_text(profile, process->name), *comm)))
            return true;
    return !filter->comms.count;
}

bool rule_matches(const FrameRule *rule, const Profile *profile, uint32_t function)
{
    if (!rule->pattern)
        return !rule->text && profile_function_is(profile, function, &rule->function);
    const Function *candidate = profile_function(profile, function);
    const char *name = profile_text(profile, candidate->name);
    const char *label = profile_text(profile, candidate->label);
    if (regexec(rule->pattern, name, 0, NULL, 0) == 0 ||
        (label != name && regexec(rule->pattern, label, 0, NULL, 0) == 0))
        return true;
    SCOPED(buffer_free) Buffer bare = {0};
    if (!strchr(name, '<'))
        return false;
    SCOPED(buffer_free) Buffer scratch = {0};
    const char *plain = text_without_templates(&bare, name);
    const char *copied = strstr(rule->text, "…") ? text_unshortened(&scratch, rule->text) : "";
    return regexec(rule->pattern, plain, 0, NULL, 0) == 0 || (*copied && strstr(plain, copied));
}

static bool keeps_any_thread(const Filter *filter, const Profile *profile)
{
    VECTOR_EACH (thread, &profile->threads)
        if (filter_keeps_thread(filter, profile, thread))
            return true;
    return false;
}

Error *filter_explain_emptiness(const Filter *filter, Profile *profile)
{
    if (filter->no_idle && !keeps_any_thread(filter, profile))
        return profile_add_note(profile,
                                "no thread that is selected did anything; leave out --no-idle");
    if (!keeps_any_thread(filter, profile))
        return profile_add_note(profile,
                                "no sample matches the selection: no thread has that whole name or "
                                "id; 'dprof report --by thread' lists them");
    VECTOR_EACH (rule, &filter->rules) {
        uint32_t function = 0;
        bool is_name = rule_is_whole_name(rule, profile);
        while (function < profile->functions.count &&
               !rule_reaches(rule, is_name, profile, function))
            function++;
        if (rule->action == RULE_FOCUS && function == profile->functions.count)
            return profile_add_note(
                profile,
                "no sample matches the selection: no function %s '%s'; 'dprof report' lists them",
                is_name ? "is named" : "fits the regular expression", rule->text);
    }
    return profile_add_note(profile, "no sample matches the selection; try with less of it");
}
