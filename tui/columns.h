// The cost columns and the function names that the list views share.
#pragma once

#include "tui/app.h"

typedef struct {
    int64_t self, total;
    BaseCost base;
    bool has_self;
    int64_t calls, time; // see CallNode
} RowCosts;

typedef enum { SORTED_BY_SELF, SORTED_BY_TOTAL, SORTED_BY_NAME } SortedBy;

// Draws the titles of the costs, then `name`, and marks the one that the rows are sorted by.
void columns_draw_titles(const App *app, Line *line, bool has_self, SortedBy sorted_by,
                         const char *name);
void columns_draw_costs(const App *app, Line *line, RowCosts costs);

// Takes the rest of the line, with the module at its right end if there is room.
void columns_draw_function(const App *app, Line *line, uint32_t function, bool inlined);

Pen columns_heat(double percent);
