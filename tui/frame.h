// What surrounds every view:
//
//   the tabs
//   the summary, and what is selected
//   the view's titles, and its rows
//   the function at the cursor
//   hints, a message, or a prompt
#pragma once

#include "tui/app.h"

enum { FRAME_TABS_Y = 0, FRAME_BODY_Y = 3 };

const ViewType *frame_view_type(ViewId id);
size_t frame_body_height(const App *app);

// `prompt` is NULL unless text is being typed.
MUST_CHECK Error *frame_draw(App *app, const char *prompt, const char *typed);

// The tab at that column, or VIEW_COUNT.
ViewId frame_tab_at(const App *app, int x);

// Clears the last line and leaves the cursor there, for progress messages.
void frame_lend_last_line(App *app);
