// The one table of keys, which the browser obeys and its help and manual list.
#pragma once

#include "tui/screen.h"

typedef enum {
    ACTION_NONE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_LEFT,
    ACTION_RIGHT,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_ENTER,
    ACTION_HOT_PATH,
    ACTION_COLLAPSE_ALL,
    ACTION_OTHER_END,
    ACTION_SEARCH,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_VIEW, // which one is told by the digit
    ACTION_NEXT_VIEW,
    ACTION_PREVIOUS_VIEW,
    ACTION_CALLERS,
    ACTION_ANNOTATE,
    ACTION_FOCUS,
    ACTION_HIDE,
    ACTION_IGNORE,
    ACTION_FOLD,
    ACTION_INLINE,
    ACTION_METRIC,
    ACTION_TIME,
    ACTION_BACK,
    ACTION_RESET,
    ACTION_SORT,
    ACTION_MODE,
    ACTION_DETAILS,
    ACTION_EDIT,
    ACTION_FREEZE,
    ACTION_SAVE,
    ACTION_HELP,
    ACTION_REPAINT,
    ACTION_CANCEL,
    ACTION_QUIT,
} Action;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the table's rows
typedef struct {
    const char *section; // NULL ends the table
    const char *keys, *meaning;
    Action action;
    const char *characters;
    int special_key;
} Binding;

extern const Binding BINDINGS[];

Action action_of(Keystroke input);

// While text is being typed.
bool input_erases(Keystroke input);
