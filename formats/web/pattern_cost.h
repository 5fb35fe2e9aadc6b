// regcomp() and regexec() can take hours and gigabytes over a few bytes of pattern, and cannot be
// stopped. These keep a request from holding up a server so. dprof-formats(7) states the limits.
#pragma once

#include "profile/filter.h"

// Before it is compiled. What is no regular expression at all may pass.
MUST_CHECK Error *pattern_check_form(const char *pattern);

// Tries the rule on each function, and fails once the thread's CPU time has reached `deadline`.
MUST_CHECK Error *pattern_check_speed(const FrameRule *rule, const Profile *profile,
                                      uint64_t deadline);
