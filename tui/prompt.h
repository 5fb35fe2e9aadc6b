// Reads a line of text on the last line of the screen.
#pragma once

#include "tui/app.h"

typedef Error *PromptChange(App *app);

// Edits `text`, calling `changed` (which may be NULL) after each key. *is_accepted tells Enter from
// Escape.
MUST_CHECK Error *prompt_read(App *app, const char *prompt, Buffer *text, PromptChange *changed,
                              bool *is_accepted);
