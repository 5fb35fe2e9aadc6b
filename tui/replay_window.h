// The rows of a replay that lie around the cursor. The list holds only these, and they come and go
// as it moves.
#pragma once

#include "profile/call_text.h"
#include "tui/replay_reader.h"

typedef struct {
    uint64_t number;
    CallLine line; // without its bytes
    char *code, *remark;
    bool has_values;
} ReplayRow;

typedef VECTOR(ReplayRow) ReplayRows;

// Start with the first two set.
typedef struct {
    List *list;
    CallText text;
    ReplayReader reader;
    ReplayRows rows;
    bool has_last_row;
} ReplayWindow;

// Drops all rows, and starts the reader again.
MUST_CHECK Error *replay_window_start(ReplayWindow *window, App *app, uint64_t depth);
void replay_window_free(ReplayWindow *window);

// Loads as far as a page key can take the screen, and drops what is far away.
MUST_CHECK Error *replay_window_fill(ReplayWindow *window);

// Puts the cursor on a line that no fold hides. NO_LINE leaves it where it is.
MUST_CHECK Error *replay_window_go_to(ReplayWindow *window, uint64_t number);

// After a change to what follows the cursor's row.
void replay_window_forget_later_rows(ReplayWindow *window);

// NULL if there are no rows.
static inline const ReplayRow *replay_window_cursor(const ReplayWindow *window)
{
    size_t cursor = window->list->cursor;
    return cursor < window->rows.count ? &window->rows.items[cursor] : NULL;
}
