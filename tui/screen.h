// The terminal. Only this and keys.c know ncurses.
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef enum {
    PEN_PLAIN,
    PEN_BOLD,
    PEN_FAINT,
    PEN_HOT,
    PEN_WARM,
    PEN_GOOD,
    PEN_KERNEL,
    PEN_CHOSEN,
    PEN_MATCH,
    // Backgrounds for the flame graph, each in two shades: add 1 for the second.
    PEN_BOX_PROGRAM,
    PEN_BOX_INLINED = PEN_BOX_PROGRAM + 2,
    PEN_BOX_LIBRARY = PEN_BOX_INLINED + 2,
    PEN_BOX_KERNEL = PEN_BOX_LIBRARY + 2,
    PEN_BOX_JIT = PEN_BOX_KERNEL + 2,
    PEN_BOX_NEUTRAL = PEN_BOX_JIT + 2,
    PEN_BOX_GROWN = PEN_BOX_NEUTRAL + 2,
    PEN_BOX_SHRUNK = PEN_BOX_GROWN + 2,
    PEN_BOX_MATCH = PEN_BOX_SHRUNK + 2,
    PEN_BOX_CHOSEN = PEN_BOX_MATCH + 2,
    PEN_COUNT,
} Pen;

typedef struct {
    void *terminal;
    FILE *keyboard;
    int width, height;
    bool color, unicode;
    unsigned attributes[PEN_COUNT];
} Screen;

typedef enum {
    INPUT_CHARACTER,
    INPUT_KEY, // one of ncurses' KEY_ codes
    INPUT_CLICK,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_RESIZE,
    INPUT_NEWS,
    INPUT_END, // the code is the signal that came, or 0 if the terminal is gone
} InputKind;

typedef struct {
    InputKind kind;
    int code;
    int x, y;
} Keystroke;

// `color` and `unicode` are set beforehand, to what the user allows.
MUST_CHECK Error *screen_open(Screen *screen, FILE *keyboard, FILE *display);
void screen_close(Screen *screen);

// A picture starts blank, and is shown whole.
void screen_begin(Screen *screen);
void screen_show(void);

// Shows the cursor there, after the picture is drawn and before it is shown.
void screen_place_cursor(int y, int x);

// After something else has written to the terminal.
void screen_repaint(void);

// Lends the terminal to another program.
void screen_lend(void);
void screen_take_back(void);

Keystroke screen_read(Screen *screen);

// The same, or INPUT_NEWS if no key waits and the descriptor is readable.
Keystroke screen_read_or_news(Screen *screen, int news);

// During long work: whether a signal has asked to end, or a key other than Enter waits to be read.
bool screen_is_interrupted(void);

// Writes from left to right, and drops whatever passes `end`.
typedef struct {
    const Screen *screen;
    int y, x, end;
    bool is_chosen;
} Line;

Line screen_line(const Screen *screen, int y, bool is_chosen);

// For the browser's own text.
PRINTF_LIKE(3) void line_print(Line *line, Pen pen, const char *format, ...);
void line_glyph(Line *line, Pen pen, const char *unicode, const char *ascii);

// For untrusted text, in at most `width` columns: a name loses its middle, other text its end.
void line_name(Line *line, Pen pen, const char *text, int width);
void line_text(Line *line, Pen pen, const char *text, int width);

void line_fill_to(Line *line, Pen pen, int x);

static inline int line_room(const Line *line)
{
    return line->end > line->x ? line->end - line->x : 0;
}
