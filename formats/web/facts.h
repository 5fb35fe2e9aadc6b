// The small parts of the page's profile: the ProfileFacts of data.js.
#pragma once

#include "formats/web/answer.h"

// Appends them as members of a JSON object.
void web_put_facts(Buffer *json, const WebSource *source);

// Of the timelines; 0 if there are none.
uint64_t web_step_count(const Profile *profile);
