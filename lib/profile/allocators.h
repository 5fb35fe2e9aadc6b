// Tells the code that asked for memory from the code that only passed the request on.
#pragma once

#include "profile/profile.h"

// Drops the front doors at the leaf, and what is inlined into them, if their caller is known.
uint32_t allocators_find_asker(const Profile *profile, uint32_t stack);
