#include "tui/keys.h"

#include <curses.h>
#include <string.h>

#include "tui/tui.h"

#define CONTROL_B "\002"
#define CONTROL_F "\006"
#define CONTROL_L "\014"
#define ERASERS "\b\177"

const Binding BINDINGS[] = {
    {"Moving", "Up, k", "up", ACTION_UP, "k", KEY_UP},
    {"Moving", "Down, j", "down", ACTION_DOWN, "j", KEY_DOWN},
    {"Moving", "Left, h", "collapse, or go to the parent; left", ACTION_LEFT, "h", KEY_LEFT},
    {"Moving", "Right, l", "expand; right", ACTION_RIGHT, "l", KEY_RIGHT},
    {"Moving", "PgUp, Ctrl-B", "a page up", ACTION_PAGE_UP, CONTROL_B, KEY_PPAGE},
    {"Moving", "PgDn, Ctrl-F, Space", "a page down", ACTION_PAGE_DOWN, CONTROL_F " ", KEY_NPAGE},
    {"Moving", "Home, g", "to the top", ACTION_FIRST, "g", KEY_HOME},
    {"Moving", "End, G", "to the bottom", ACTION_LAST, "G", KEY_END},
    {"Moving", "Enter", "expand or collapse; zoom; follow; choose", ACTION_ENTER, "\r\n",
     KEY_ENTER},
    {"Moving", "*", "expand the hot path; go to the next hottest line", ACTION_HOT_PATH, "*"},
    {"Moving", "-", "collapse everything; zoom all the way out", ACTION_COLLAPSE_ALL, "-"},
    {"Moving", "%", "to the other end of a call, in Replay", ACTION_OTHER_END, "%"},
    {"Moving", "/", "search as you type; a capital makes case count", ACTION_SEARCH, "/"},
    {"Moving", "n", "the next match", ACTION_NEXT_MATCH, "n"},
    {"Moving", "N", "the previous match", ACTION_PREVIOUS_MATCH, "N"},
    {"Views", "1 to 9, 0", "go to that view, keeping the function", ACTION_VIEW, "1234567890"},
    {"Views", "Tab", "the next view", ACTION_NEXT_VIEW, "\t"},
    {"Views", "Shift-Tab", "the previous view", ACTION_PREVIOUS_VIEW, "", KEY_BTAB},
    {"Views", "c", "the function's callers and callees", ACTION_CALLERS, "c"},
    {"Views", "a", "the function's source and machine code", ACTION_ANNOTATE, "a"},
    {"Views", "s", "sort by the next column", ACTION_SORT, "s"},
    {"Views", "v", "group otherwise; source or machine code; growth since", ACTION_MODE, "v"},
    {"Views", "w", "the function's whole name", ACTION_DETAILS, "w"},
    {"Views", "e", "open $EDITOR at the line", ACTION_EDIT, "e"},
    {"Selecting", "f", "focus: keep only stacks with the function", ACTION_FOCUS, "f"},
    {"Selecting", "x", "ignore: drop stacks with the function", ACTION_IGNORE, "x"},
    {"Selecting", "H", "hide the function; its cost goes to its callers", ACTION_HIDE, "H"},
    {"Selecting", "r", "fold recursion, or unfold it", ACTION_FOLD, "r"},
    {"Selecting", "i", "merge inlined functions into their callers, or not", ACTION_INLINE, "i"},
    {"Selecting", "m", "the next metric", ACTION_METRIC, "m"},
    {"Selecting", "t", "choose a time range, such as 1s-2.5s", ACTION_TIME, "t"},
    {"Selecting", "u, Backspace", "go back a step", ACTION_BACK, "u" ERASERS, KEY_BACKSPACE},
    {"Selecting", "U", "go back to the start", ACTION_RESET, "U"},
    {"Other", "z", "in top: freeze the picture, or let it go on", ACTION_FREEZE, "z"},
    {"Other", "S", "in top: save the trace that is shown", ACTION_SAVE, "S"},
    {"Other", "?", "this list", ACTION_HELP, "?", KEY_F(1)},
    {"Other", "Ctrl-L", "draw the screen again", ACTION_REPAINT, CONTROL_L},
    {"Other", "Escape", "end the search; close this list", ACTION_CANCEL, "\033"},
    {"Other", "q", "quit", ACTION_QUIT, "q"},
    {0},
};

static bool is_bound(const Binding *binding, Keystroke input)
{
    if (input.kind == INPUT_CHARACTER)
        return input.code > 0 && input.code < 0x80 && strchr(binding->characters, input.code);
    return input.kind == INPUT_KEY && input.code == binding->special_key;
}

Action action_of(Keystroke input)
{
    for (const Binding *binding = BINDINGS; binding->section; binding++)
        if (is_bound(binding, input))
            return binding->action;
    return ACTION_NONE;
}

bool input_erases(Keystroke input)
{
    return is_bound(&(Binding){.characters = ERASERS, .special_key = KEY_BACKSPACE}, input);
}

void tui_list_keys(FILE *stream)
{
    for (const Binding *binding = BINDINGS; binding->section; binding++)
        fprintf(stream, "%s\t%s\t%s\n", binding->section, binding->keys, binding->meaning);
}
