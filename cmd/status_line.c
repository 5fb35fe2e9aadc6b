#include "cmd/status_line.h"

#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/output.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define CLEAR_LINE "\033[%zu;1H\033[0m\033[2K"
#define SCROLL_DOWN_TO "\033[1;%zur"
#define SCROLL_ALL "\033[r"
// Down and up again: it scrolls only if the cursor is on the last line, and keeps the column.
#define MAKE_ROOM "\033D\033[A"

static bool may_draw(const TextOutput *out)
{
    const char *type = getenv("TERM");
    struct termios mode;
    return out->height > 2 && !(type && strcmp(type, "dumb") == 0) &&
           tcgetpgrp(STDERR_FILENO) == getpgrp() && tcgetattr(STDERR_FILENO, &mode) == 0 &&
           (mode.c_lflag & ICANON);
}

// Each change is one write, so the command's output cannot come in between its parts.
void status_line_show(StatusLine *line, const char *text)
{
    TextOutput out = output_for(stderr);
    if (!may_draw(&out)) {
        status_line_hide(line);
        return;
    }
    SCOPED(buffer_free) Buffer shown = {0};
    text_clip(&shown, text, out.width - 1, style_ellipsis(&out));
    dprintf(STDERR_FILENO, "%s" SAVE_CURSOR SCROLL_DOWN_TO CLEAR_LINE "%s%s" RESTORE_CURSOR,
            line->height == out.height ? "" : SAVE_CURSOR SCROLL_ALL RESTORE_CURSOR MAKE_ROOM,
            out.height - 1, out.height, out.color ? "\033[7m" : "", buffer_text(&shown));
    line->height = out.height;
}

void status_line_hide(StatusLine *line)
{
    if (line->height)
        dprintf(STDERR_FILENO, SAVE_CURSOR SCROLL_ALL CLEAR_LINE RESTORE_CURSOR, line->height);
    line->height = 0;
}
