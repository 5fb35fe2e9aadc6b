#include "profile/call_rules.h"

#include "profile/rule_reach.h"

Error *call_rules_init(CallRules *rules, const Profile *profile, const Filter *filter)
{
    TRY(ALLOCATE(&rules->by_function, profile->functions.count));
    TRY(ALLOCATE(&rules->keeps_thread, profile->threads.count));
    for (size_t i = 0; i < profile->threads.count; i++)
        rules->keeps_thread[i] = filter_keeps_thread(filter, profile, &profile->threads.items[i]);
    VECTOR_EACH (rule, &filter->rules) {
        uint32_t bit = rule->action == RULE_HIDE     ? CALL_IS_HIDDEN
                       : rule->action == RULE_IGNORE ? CALL_IS_IGNORED
                                                     : rules->whole_focus + 1;
        rules->whole_focus |= rule->action == RULE_FOCUS ? bit : 0;
        bool is_name = rule_is_whole_name(rule, profile);
        for (uint32_t i = 0; i < profile->functions.count; i++)
            rules->by_function[i] |= rule_reaches(rule, is_name, profile, i) ? bit : 0;
    }
    return NULL;
}

void call_rules_free(CallRules *rules)
{
    free(TAKE(rules->by_function));
    free(TAKE(rules->keeps_thread));
}
