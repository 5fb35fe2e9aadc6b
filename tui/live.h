// A profile that is replaced while it is browsed, with the user's place kept.
#pragma once

#include "tui/app.h"

// The descriptor to watch for news, or -1.
int live_descriptor(const App *app);

MUST_CHECK Error *live_take_news(App *app);

// For ACTION_FREEZE and ACTION_SAVE.
MUST_CHECK Error *live_act(App *app, Action action);

// For a view's `carry`: the new tree's node for each of the old one's, or NO_ID.
MUST_CHECK Error *live_match_nodes(CallTree *tree, const CallTree *old, const uint32_t *functions,
                                   IdVector *nodes);

// The counterpart of an old node, or else of its nearest ancestor that has one.
uint32_t live_nearest_node(const CallTree *old, const IdVector *nodes, uint32_t node);
