// Puts each stack under a frame that names its thread or process, so that every view splits by it.
#pragma once

#include "profile/totals.h"

// `grouping` is BY_THREAD or BY_PROCESS. Slices built before this are void.
MUST_CHECK Error *profile_add_task_roots(Profile *profile, Grouping grouping);
