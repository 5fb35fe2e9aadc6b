#include "tui/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>

#include "base/text.h"

enum { ESCAPE_DELAY_MS = 25, DEFAULT_COLOR = -1 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t ending_signal;
static struct sigaction on_suspend;

static void note_signal(int number)
{
    ending_signal = number;
}

static void handle_ending_signals(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &(struct sigaction){.sa_handler = handler}, NULL);
}

static void choose_colors(Screen *screen)
{
    static const short inks[][2] = {{PEN_HOT, COLOR_RED},
                                    {PEN_WARM, COLOR_YELLOW},
                                    {PEN_GOOD, COLOR_GREEN},
                                    {PEN_KERNEL, COLOR_CYAN}};
    // The pen, its two shades among 256 colours, and its colour among 8.
    static const short boxes[][4] = {
        {PEN_BOX_PROGRAM, 209, 215, COLOR_YELLOW}, {PEN_BOX_INLINED, 222, 223, COLOR_YELLOW},
        {PEN_BOX_LIBRARY, 111, 117, COLOR_CYAN},   {PEN_BOX_KERNEL, 141, 183, COLOR_MAGENTA},
        {PEN_BOX_JIT, 114, 150, COLOR_GREEN},      {PEN_BOX_NEUTRAL, 250, 252, COLOR_WHITE},
        {PEN_BOX_GROWN, 203, 210, COLOR_RED},      {PEN_BOX_SHRUNK, 69, 75, COLOR_CYAN},
        {PEN_BOX_MATCH, 201, 207, COLOR_GREEN},
    };
    for (size_t i = 0; i < COUNT_OF(inks); i++) {
        init_pair(inks[i][0], inks[i][1], DEFAULT_COLOR);
        screen->attributes[inks[i][0]] = COLOR_PAIR(inks[i][0]);
    }
    bool has_many = COLORS >= 256;
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        for (int shade = 0; shade < 2; shade++) {
            short pen = (short)(boxes[i][0] + shade);
            init_pair(pen, has_many ? 16 : COLOR_BLACK, boxes[i][has_many ? 1 + shade : 3]);
            screen->attributes[pen] = COLOR_PAIR(pen);
        }
    }
    screen->attributes[PEN_MATCH] |= screen->attributes[PEN_WARM];
    init_pair(PEN_BOX_CHOSEN, has_many ? 231 : COLOR_WHITE, has_many ? 236 : COLOR_BLUE);
    screen->attributes[PEN_BOX_CHOSEN] = COLOR_PAIR(PEN_BOX_CHOSEN) | A_BOLD;
}

static void choose_pens(Screen *screen)
{
    unsigned *attributes = screen->attributes;
    attributes[PEN_BOLD] = attributes[PEN_HOT] = A_BOLD;
    attributes[PEN_FAINT] = A_DIM;
    attributes[PEN_CHOSEN] = attributes[PEN_BOX_CHOSEN] = A_REVERSE;
    attributes[PEN_MATCH] = attributes[PEN_BOX_MATCH] = attributes[PEN_BOX_MATCH + 1] =
        A_BOLD | A_UNDERLINE;
    screen->color =
        screen->color && has_colors() && start_color() == OK && use_default_colors() == OK;
    if (screen->color)
        choose_colors(screen);
}

// Terminals disagree on these, and multiplexers often disagree with TERM.
static void define_home_and_end(void)
{
    static const char *const pairs[][2] = {
        {"\033[1~", "\033[4~"}, {"\033[H", "\033[F"}, {"\033OH", "\033OF"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        define_key(pairs[i][0], KEY_HOME);
        define_key(pairs[i][1], KEY_END);
    }
}

Error *screen_open(Screen *screen, FILE *keyboard, FILE *display)
{
    // Before ncurses, which would otherwise exit on them from its own handler.
    handle_ending_signals(note_signal);
    screen->keyboard = keyboard;
    screen->terminal = newterm(NULL, display, keyboard);
    if (!screen->terminal || !tigetstr("cup")) {
        const char *name = getenv("TERM");
        screen_close(screen);
        return error_new("the terminal type '%s' is unknown or cannot move its cursor; set TERM, "
                         "for example to xterm, or use 'dprof report'",
                         name ? name : "");
    }
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    define_home_and_end();
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    choose_pens(screen);
    getmaxyx(stdscr, screen->height, screen->width);
    return NULL;
}

void screen_close(Screen *screen)
{
    if (screen->terminal) {
        endwin();
        delscreen(TAKE(screen->terminal));
    }
    handle_ending_signals(SIG_DFL);
}

void screen_begin(Screen *screen)
{
    getmaxyx(stdscr, screen->height, screen->width);
    erase();
    leaveok(stdscr, true);
}

void screen_show(void)
{
    refresh();
    curs_set(!is_leaveok(stdscr));
}

void screen_place_cursor(int y, int x)
{
    leaveok(stdscr, false);
    move(y, x);
}

void screen_repaint(void)
{
    clearok(curscr, true);
}

void screen_lend(void)
{
    endwin();
    // After Ctrl-Z and fg, ncurses' handler would draw over the other program.
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &on_suspend);
}

void screen_take_back(void)
{
    sigaction(SIGTSTP, &on_suspend, NULL);
    // Ctrl-C in the other program was meant for that.
    if (ending_signal == SIGINT || ending_signal == SIGQUIT)
        ending_signal = 0;
    screen_repaint();
}

static bool read_mouse(Keystroke *input)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return false;
    *input = (Keystroke){event.bstate & BUTTON4_PRESSED   ? INPUT_WHEEL_UP
                         : event.bstate & BUTTON5_PRESSED ? INPUT_WHEEL_DOWN
                                                          : INPUT_CLICK,
                         .x = event.x, .y = event.y};
    return event.bstate & (BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED);
}

// After an Escape. A key that terminfo does not list would otherwise be typed letter by letter.
static bool skip_unknown_sequence(void)
{
    int code = getch();
    if (code != '[' && code != 'O') {
        if (code != ERR)
            ungetch(code);
        return false;
    }
    do
        code = getch();
    while (code >= ' ' && code < '@');
    return true;
}

static bool read_waiting(Keystroke *input)
{
    wint_t code;
    for (int kind; (kind = get_wch(&code)) != ERR;) {
        if (kind == OK && code == '\033' && skip_unknown_sequence())
            continue;
        *input = (Keystroke){kind == KEY_CODE_YES ? INPUT_KEY : INPUT_CHARACTER, (int)code};
        if (input->kind == INPUT_KEY && code == KEY_RESIZE)
            input->kind = INPUT_RESIZE;
        if (input->kind != INPUT_KEY || code != KEY_MOUSE || read_mouse(input))
            return true;
    }
    return false;
}

// Signals are let in only while waiting, so that none can slip between the check and the wait.
Keystroke screen_read_or_news(Screen *screen, int news)
{
    sigset_t held, usual;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    sigprocmask(SIG_BLOCK, &held, &usual);
    Keystroke input;
    struct pollfd watched[] = {{fileno(screen->keyboard), POLLIN, 0}, {news, POLLIN, 0}};
    for (;;) {
        input = (Keystroke){INPUT_END, ending_signal};
        if (ending_signal || (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL)) ||
            read_waiting(&input))
            break;
        input = (Keystroke){INPUT_NEWS};
        if (watched[1].revents)
            break;
        ppoll(watched, COUNT_OF(watched), NULL, &usual);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return input;
}

Keystroke screen_read(Screen *screen)
{
    return screen_read_or_news(screen, -1);
}

// Enter ends the typing of a search, and so must not stop it. What follows it still may.
bool screen_is_interrupted(void)
{
    int first = getch(), code = first;
    if (first == '\r' || first == '\n' || first == KEY_RESIZE) {
        code = getch();
        if (code != ERR)
            ungetch(code);
    }
    if (first != ERR)
        ungetch(first);
    return code != ERR || ending_signal;
}

Line screen_line(const Screen *screen, int y, bool is_chosen)
{
    if (is_chosen)
        mvhline(y, 0, ' ' | A_REVERSE, screen->width);
    return (Line){screen, y, 0, screen->width, is_chosen};
}

static void put_fitted(Line *line, Pen pen, const char *text, size_t width)
{
    attrset(line->is_chosen ? A_REVERSE | (pen == PEN_MATCH ? A_UNDERLINE : 0)
                            : line->screen->attributes[pen]);
    mvaddstr(line->y, line->x, text);
    attrset(A_NORMAL);
    line->x += (int)width;
}

typedef size_t Fitter(Buffer *out, const char *text, size_t width, const char *ellipsis);

static void put(Line *line, Pen pen, const char *text, int width, Fitter *fit, const char *ellipsis)
{
    SCOPED(buffer_free) Buffer plain = {0};
    SCOPED(buffer_free) Buffer fitted = {0};
    for (const char *at = text; !line->screen->unicode && *at; at += text_decode(at).size) {
        Character character = text_decode(at);
        buffer_put(&plain, character.size > 1 ? "?" : at, 1);
    }
    width = SMALLER(width, line_room(line));
    if (width <= 0)
        return;
    size_t used =
        fit(&fitted, line->screen->unicode ? text : buffer_text(&plain), (size_t)width, ellipsis);
    put_fitted(line, pen, buffer_text(&fitted), used);
}

static const char *ellipsis(const Line *line)
{
    return line->screen->unicode ? "…" : "..";
}

void line_name(Line *line, Pen pen, const char *text, int width)
{
    put(line, pen, text, width, text_fit, ellipsis(line));
}

void line_text(Line *line, Pen pen, const char *text, int width)
{
    put(line, pen, text, width, text_clip, ellipsis(line));
}

void line_print(Line *line, Pen pen, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(line, pen, text, line_room(line), text_clip, "");
}

void line_glyph(Line *line, Pen pen, const char *unicode, const char *ascii)
{
    line_print(line, pen, "%s", line->screen->unicode ? unicode : ascii);
}

void line_fill_to(Line *line, Pen pen, int x)
{
    while (line->x < SMALLER(x, line->end))
        put_fitted(line, pen, " ", 1);
}
