#include "profile/rule_reach.h"

// Such as [off cpu], which need not be in this profile. Nobody writes a class of letters so.
static bool is_bracketed(const char *text)
{
    enum { LEAST_LETTERS = 3 };
    if (*text != '[')
        return false;
    size_t size = strspn(text + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ /");
    return size >= LEAST_LETTERS && strcmp(text + 1 + size, "]") == 0;
}

static bool has_name(const Profile *profile, uint32_t function, const char *text)
{
    const char *module = profile_text(profile, profile_module_of(profile, function)->name);
    const char *names[] = {profile_text(profile, profile_function(profile, function)->name),
                           profile_label(profile, function)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t size = strlen(names[i]);
        if (strncmp(text, names[i], size) == 0 &&
            (!text[size] || (text[size] == '@' && *module && strcmp(text + size + 1, module) == 0)))
            return true;
    }
    return false;
}

static bool is_in_profile(const Profile *profile, const char *text)
{
    for (uint32_t function = 0; function < profile->functions.count; function++)
        if (has_name(profile, function, text))
            return true;
    return false;
}

bool rule_is_whole_name(const FrameRule *rule, const Profile *profile)
{
    return rule->text &&
           (!rule->pattern || is_bracketed(rule->text) ||
            (strpbrk(rule->text, ".?*+^$|()[]{}\\@") && is_in_profile(profile, rule->text)));
}

bool rule_reaches(const FrameRule *rule, bool is_whole_name, const Profile *profile,
                  uint32_t function)
{
    return is_whole_name ? has_name(profile, function, rule->text)
                         : rule_matches(rule, profile, function);
}

Error *rule_check_name(const FrameRule *rule, const Profile *profile)
{
    if (!rule->text || rule->pattern || is_in_profile(profile, rule->text))
        return NULL;
    return error_new("'%s' is not a regular expression, nor a function's whole name; put \\ before "
                     "a literal ( ) [ { * + or ?",
                     rule->text);
}
