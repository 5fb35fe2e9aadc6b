// Opens the user's editor at the line under the cursor, or at the function's hottest line.
#pragma once

#include "tui/app.h"

MUST_CHECK Error *editor_open(App *app);
