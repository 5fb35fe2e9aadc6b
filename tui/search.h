// Searching: for plain text, in any case unless it has a capital.
#pragma once

#include "tui/app.h"

// Works out App.matching, after the query or the profile has changed.
MUST_CHECK Error *search_update(App *app);

bool search_matches_text(const App *app, const char *text);

static inline bool search_matches_function(const App *app, uint32_t function)
{
    return app->matching && function != NO_ID && app->matching[function];
}

// Goes to a match in the current view, around the end if need be. `step` is as for ViewType.find.
MUST_CHECK Error *search_step(App *app, int step);
