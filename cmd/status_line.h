// A line of status under a running command's own output.
//
// The terminal's last line is taken out of its scrolling region, so nothing that the command prints
// is ever overwritten. The line withdraws while the command works the terminal itself, as editors
// and shells do.
#pragma once

#include "base/common.h"

// Zeroed is ready.
typedef struct {
    size_t height; // of the terminal when the line was reserved; 0 while it is not
} StatusLine;

// Does nothing unless stderr is a terminal, with this process in its foreground.
void status_line_show(StatusLine *line, const char *text);
void status_line_hide(StatusLine *line);
