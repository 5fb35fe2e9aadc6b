// Views of plain text, wrapped to the window: the trace's facts, the keys, and a whole name.

#include "base/text.h"
#include "tui/search.h"

typedef struct {
    View view;
    const char *title;
    Buffer text;   // escaped lines, each ending in a newline
    Buffer folded; // the same as rows, each ending in a NUL
    IdVector rows; // where each starts in `folded`
    int width;     // that they were folded to
} TextView;

static void close_text(View *view)
{
    TextView *self = (TextView *)view;
    buffer_free(&self->text);
    buffer_free(&self->folded);
    vector_free(&self->rows);
}

// The bytes of the line that go on a row: up to a space, if there is one in its second half.
static size_t row_length(const char *line, size_t room)
{
    size_t length = 0, last_space = 0;
    for (size_t used = 0; line[length] && line[length] != '\n';) {
        Character character = text_decode(line + length);
        used += text_character_width(character);
        if (used > room && length)
            return last_space > length / 2 ? last_space + 1 : length;
        if (line[length] == ' ')
            last_space = length;
        length += character.size;
    }
    return length;
}

static Error *fold_to_width(View *view)
{
    TextView *self = (TextView *)view;
    if (self->width == view->app->screen.width)
        return NULL;
    self->width = view->app->screen.width;
    self->rows.count = 0;
    buffer_clear(&self->folded);
    for (const char *at = buffer_text(&self->text); *at;) {
        size_t length = row_length(at, (size_t)LARGER(self->width - 2, 1));
        TRY(vector_push(&self->rows, (uint32_t)buffer_size(&self->folded)));
        buffer_put(&self->folded, at, length);
        buffer_put(&self->folded, "", 1);
        at += length + (at[length] == '\n');
    }
    view->list.count = self->rows.count;
    TRY(buffer_check(&self->text));
    return buffer_check(&self->folded);
}

static Error *open_info(View *view)
{
    TextView *self = (TextView *)view;
    const TuiSession *session = view->app->session;
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return error_no_memory();
    Error *error = session->describe(session->context, view->app->slice, stream);
    if (fclose(stream) != 0 && !error)
        error = error_no_memory();
    TRY(error);
    self->title = "The recording";
    buffer_put_text(&self->text, text);
    return fold_to_width(view);
}

static Error *open_help(View *view)
{
    TextView *self = (TextView *)view;
    self->title = "Keys";
    for (const Binding *binding = BINDINGS; binding->section; binding++) {
        if (binding == BINDINGS || strcmp(binding->section, binding[-1].section) != 0)
            buffer_put_format(&self->text, "%s%s\n", binding == BINDINGS ? "" : "\n",
                              binding->section);
        buffer_put_format(&self->text, "  %-21s%s\n", binding->keys, binding->meaning);
    }
    buffer_put_text(&self->text,
                    "\nThe wheel scrolls. A click selects, and a second one is Enter.\n");
    return fold_to_width(view);
}

static void put_detail(TextView *self, const char *label, StringId value)
{
    if (!value)
        return;
    buffer_put_format(&self->text, "%s%s:\n", buffer_size(&self->text) ? "\n" : "", label);
    text_escape(&self->text, profile_text(self->view.app->profile, value));
    buffer_put_text(&self->text, "\n");
}

static Error *open_details(View *view)
{
    TextView *self = (TextView *)view;
    const App *app = view->app;
    const Function *function = profile_function(app->profile, app->function);
    self->title = "The function";
    put_detail(self, "Name", function->key.signature);
    put_detail(self, "Symbol", function->symbol);
    put_detail(self, "Module", profile_module_of(app->profile, app->function)->path);
    put_detail(self, "File", function->key.file);
    return fold_to_width(view);
}

static const char *row_text(const View *view, size_t row)
{
    const TextView *self = (const TextView *)view;
    return (const char *)self->folded.bytes.items + self->rows.items[row];
}

static bool row_matches(const View *view, size_t row)
{
    return search_matches_text(view->app, row_text(view, row));
}

// There is no cursor to see, so the arrows move the text.
static Error *act(View *view, Action action, bool *is_done)
{
    *is_done = action == ACTION_UP || action == ACTION_DOWN;
    if (*is_done)
        list_scroll(&view->list, action == ACTION_UP ? -1 : 1);
    return NULL;
}

static void draw_titles(View *view, Line *line)
{
    line_print(line, PEN_BOLD, " %s", ((TextView *)view)->title);
}

static void draw_row(View *view, size_t row, Line *line)
{
    line_print(line, PEN_PLAIN, " ");
    line_text(line, row_matches(view, row) ? PEN_MATCH : PEN_PLAIN, row_text(view, row),
              line_room(line));
}

#define TEXT_CALLBACKS                                                                      \
    .size = sizeof(TextView), .close = close_text, .draw_titles = draw_titles,              \
    .draw_row = draw_row, .prepare = fold_to_width, .act = act, .row_matches = row_matches, \
    .has_own_cursor = true

const ViewType info_view = {"Info", "/ search  q quit", .open = open_info, TEXT_CALLBACKS};
const ViewType help_view = {"Keys", "Space more  Escape close", .open = open_help, TEXT_CALLBACKS};
const ViewType details_view = {"Name", "Escape close", .open = open_details, TEXT_CALLBACKS};
