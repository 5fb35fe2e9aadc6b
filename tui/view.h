// A view is a list of rows and a small table of callbacks. Scrolling, searching and selecting are
// done for it. It is built from the slice when it is first shown, and dropped when that changes.
#pragma once

#include "profile/call_tree.h"
#include "tui/list.h"

typedef struct App App;
typedef struct ViewType ViewType;

// The first member of each view's own struct.
typedef struct {
    const ViewType *type;
    App *app;
    List list;
} View;

// Those marked "may" can be NULL.
struct ViewType {
    const char *name;
    const char *hints; // the keys that matter most here
    size_t size;
    Error *(*open)(View *view);
    void (*close)(View *view);
    void (*draw_titles)(View *view, Line *line);
    void (*draw_row)(View *view, size_t row, Line *line);
    // May: brings the view up to date with the screen's size and its own cursor.
    Error *(*prepare)(View *view);
    // May: the function at the cursor, or NO_ID; and moving the cursor to one.
    uint32_t (*function)(const View *view);
    Error *(*follow)(View *view, uint32_t function);
    // May: the function that the view is about, where the cursor can be on another.
    uint32_t (*subject)(const View *view);
    // May: it gets each action first, and sets *is_done if the usual meaning should not apply.
    Error *(*act)(View *view, Action action, bool *is_done);
    // May: a click on the cursor's row, before it is taken as Enter. Returns whether it moved.
    bool (*click)(View *view, int x);
    // Either whether a row matches the search, or how to go to the next match. A step of 0 goes
    // forwards, but may stay where it is.
    bool (*row_matches)(const View *view, size_t row);
    Error *(*find)(View *view, int step, bool *found);
    // With `find`, which changes the rows: where the cursor is, and going back there.
    uint64_t (*position)(const View *view);
    Error *(*restore)(View *view, uint64_t position);
    // May: the source line at the cursor.
    bool (*source_line)(const View *view, const char **file, uint32_t *line);
    // May: the list whose position is told, where that is not the view's own.
    const List *(*counted)(const View *view);
    // May: takes over the place from a view of the profile before, given the new id of each of its
    // functions. Otherwise the cursor keeps its row.
    Error *(*carry)(View *view, const View *old, const uint32_t *functions);
    bool has_own_cursor; // the cursor's row is not to be highlighted
};

typedef enum {
    VIEW_TREE,
    VIEW_INVERTED,
    VIEW_FUNCTIONS,
    VIEW_CALLERS,
    VIEW_FLAME,
    VIEW_CODE,
    VIEW_THREADS,
    VIEW_INFO,
    VIEW_HEAP,   // only if the trace has one
    VIEW_REPLAY, // only if it has timed calls
    TAB_COUNT,
    // These cover the current view until they are closed.
    VIEW_HELP = TAB_COUNT,
    VIEW_DETAILS,
    VIEW_COUNT,
} ViewId;

extern const ViewType tree_view, inverted_view, functions_view, callers_view, flame_view, code_view,
    threads_view, info_view, heap_view, replay_view, help_view, details_view;

void code_view_go_to_line(View *view, uint32_t line);
