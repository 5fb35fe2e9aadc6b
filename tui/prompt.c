#include "tui/prompt.h"

#include <limits.h>
#include <wchar.h>

#include "tui/frame.h"

enum { CONTROL_U = 0x15, LONGEST_TEXT = 1000 };

static void erase_character(Buffer *text)
{
    while (buffer_size(text) && (text->bytes.items[--text->bytes.count] & 0xc0) == 0x80)
        continue;
}

// Returns whether the text changed.
static bool edit(Buffer *text, Keystroke input)
{
    size_t before = buffer_size(text);
    char bytes[MB_LEN_MAX];
    if (input_erases(input)) {
        erase_character(text);
    } else if (input.kind == INPUT_CHARACTER && input.code == CONTROL_U) {
        buffer_clear(text);
    } else if (input.kind == INPUT_CHARACTER && input.code >= ' ' && before < LONGEST_TEXT) {
        size_t size = wcrtomb(bytes, (wchar_t)input.code, &(mbstate_t){0});
        buffer_put(text, bytes, size <= sizeof bytes ? size : 0);
    }
    return buffer_size(text) != before;
}

Error *prompt_read(App *app, const char *prompt, Buffer *text, PromptChange *changed,
                   bool *is_accepted)
{
    for (;;) {
        TRY(frame_draw(app, prompt, buffer_text(text)));
        Keystroke input = screen_read(&app->screen);
        *is_accepted = action_of(input) == ACTION_ENTER;
        // The end of input stays, for the main loop to see.
        if (*is_accepted || input.kind == INPUT_END || action_of(input) == ACTION_CANCEL)
            return buffer_check(text);
        if (!edit(text, input))
            continue;
        buffer_clear(&app->message);
        if (changed)
            TRY(changed(app));
    }
}
