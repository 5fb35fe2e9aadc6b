// Which of a profile's functions a rule is about.
#pragma once

#include "profile/filter.h"

// Names are pasted from lists, where they may look like patterns that mean something else. So a
// rule is a whole name and no pattern if it is words in brackets, if it has special characters and
// is a function's name, or if it is NAME@MODULE. matchRule of the page's patterns.js does the same.
bool rule_is_whole_name(const FrameRule *rule, const Profile *profile);

// `is_whole_name` is what the above gives, which takes a pass over all functions.
bool rule_reaches(const FrameRule *rule, bool is_whole_name, const Profile *profile,
                  uint32_t function);

// Refuses a text that is neither a regular expression nor a name in this profile.
MUST_CHECK Error *rule_check_name(const FrameRule *rule, const Profile *profile);
