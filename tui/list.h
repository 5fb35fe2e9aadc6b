// The cursor and the scrolling of a list of rows, for every view.
#pragma once

#include "tui/keys.h"

typedef struct {
    size_t count, cursor, top;
    size_t height; // rows that the screen has for it
    bool has_more; // the count is only of the rows that are known so far
} List;

// Returns whether the action is a movement.
bool list_act(List *list, Action action);

// Puts the cursor on a row, in the middle of the screen if it was out of sight.
void list_jump(List *list, size_t row);

// Moves the rows, and the cursor only as far as it must to stay in sight.
void list_scroll(List *list, long rows);

// Brings the cursor into range and into sight. Call it before drawing.
void list_settle(List *list);
