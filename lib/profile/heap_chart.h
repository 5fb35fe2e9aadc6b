// The live heap and the resident size over the whole recording, laid out in character cells.
//
// Each has a panel and a scale of its own, since either may dwarf the other.
#pragma once

#include "profile/profile.h"

typedef enum { CHART_AXIS, CHART_LIVE, CHART_RESIDENT, CHART_MARK, CHART_CHOSEN } ChartInk;

typedef struct {
    char glyph[4]; // empty for a blank
    ChartInk ink;
} ChartCell;

typedef struct {
    size_t width, height;
    VECTOR(ChartCell) cells;
} Chart;

enum { CHART_LEAST_WIDTH = 32 };

typedef struct {
    size_t width, height; // the chart may take less, or more if these are too small
    bool unicode;
    Moment chosen[2]; // their columns stand out
} ChartOptions;

// It has no rows if there is nothing to draw.
MUST_CHECK Error *heap_chart_draw(Chart *chart, const Profile *profile,
                                  const ChartOptions *options);
void chart_free(Chart *chart);

// Replaces `text` with the cells of one ink from *x on. Returns false once the rest is blank.
bool chart_next_run(const Chart *chart, size_t y, size_t *x, Buffer *text, ChartInk *ink);

// What stands for a snapshot on the axis.
char heap_chart_key(size_t snapshot);
