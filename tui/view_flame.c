// The flame graph, hanging from the top: a row of the list is a level of the call tree.

#include "profile/comparison.h"
#include "profile/tree_search.h"
#include "tui/live.h"
#include "tui/search.h"

enum { COMFORTABLE_WIDTH = 4 };

typedef struct {
    uint32_t node;
    double x, width; // in columns, before rounding
} Box;

typedef struct {
    View view;
    CallTree tree;
    uint32_t zoom, chosen;
    size_t chosen_row;
    int width;           // that the boxes were laid out for
    VECTOR(Box) boxes;   // row by row, and from left to right
    IdVector row_starts; // one more than the rows laid out
    bool is_complete;    // there are no further rows
} FlameView;

static const CallNode *node_at(const FlameView *self, uint32_t node)
{
    return &self->tree.nodes.items[node];
}

static size_t depth_of(const FlameView *self, uint32_t node)
{
    size_t depth = 0;
    for (; node != CALL_TREE_ROOT; node = node_at(self, node)->parent)
        depth++;
    return depth;
}

static int left_edge(const Box *box)
{
    return (int)(box->x + 0.5);
}

static int right_edge(const Box *box)
{
    return (int)(box->x + box->width + 0.5);
}

// The zoomed node and its callers take the whole width.
static Error *start_layout(FlameView *self)
{
    size_t count = depth_of(self, self->zoom) + 1;
    self->width = self->view.app->screen.width;
    self->is_complete = false;
    TRY(vector_resize(&self->boxes, count));
    TRY(vector_resize(&self->row_starts, count + 1));
    for (uint32_t row = 0; row <= count; row++)
        self->row_starts.items[row] = row;
    for (uint32_t node = self->zoom; count-- > 0; node = node_at(self, node)->parent)
        self->boxes.items[count] = (Box){node, 0, self->width};
    return NULL;
}

static Error *add_children(FlameView *self, Box parent)
{
    TRY(call_tree_expand(&self->tree, parent.node));
    const CallNode *node = node_at(self, parent.node);
    double x = parent.x;
    for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
         child++) {
        double share = units_percent(node_at(self, child)->total, node->total) / 100;
        Box box = {child, x, LARGER(0, SMALLER(share * parent.width, parent.x + parent.width - x))};
        x += box.width;
        if (box.width >= 1)
            TRY(vector_push(&self->boxes, box));
    }
    return NULL;
}

// Rows are laid out only as they come into sight.
static Error *lay_out_rows(FlameView *self, size_t wanted)
{
    IdVector *starts = &self->row_starts;
    while (!self->is_complete && starts->count - 1 < wanted) {
        size_t end = self->boxes.count;
        for (size_t i = starts->items[starts->count - 2]; i < end; i++)
            TRY(add_children(self, self->boxes.items[i]));
        self->is_complete = self->boxes.count == end;
        if (!self->is_complete)
            TRY(vector_push(starts, (uint32_t)self->boxes.count));
    }
    self->view.list.count = slice_total(self->tree.slice) ? starts->count - 1 : 0;
    return NULL;
}

static const Box *row_begin(const FlameView *self, size_t row)
{
    return &self->boxes.items[self->row_starts.items[row]];
}

static const Box *row_end(const FlameView *self, size_t row)
{
    return self->boxes.items + self->row_starts.items[row + 1];
}

// Zooms as little as it takes to give the node some room.
static Error *choose(FlameView *self, uint32_t node)
{
    uint32_t zoom = node;
    double room = (double)node_at(self, node)->total * self->view.app->screen.width;
    while (zoom != CALL_TREE_ROOT &&
           room >= COMFORTABLE_WIDTH * (double)node_at(self, node_at(self, zoom)->parent)->total)
        zoom = node_at(self, zoom)->parent;
    self->zoom = zoom;
    self->chosen = node;
    self->chosen_row = depth_of(self, node);
    list_jump(&self->view.list, self->chosen_row);
    TRY(start_layout(self));
    return lay_out_rows(self, self->chosen_row + 1);
}

// After the cursor has changed rows: a caller of the chosen box, or else the widest that it leads
// to.
static void choose_in_cursor_row(FlameView *self)
{
    size_t row = self->view.list.cursor;
    for (; self->chosen_row > row; self->chosen_row--)
        self->chosen = node_at(self, self->chosen)->parent;
    for (; self->chosen_row < row; self->chosen_row++) {
        const Box *best = NULL;
        for (const Box *box = row_begin(self, self->chosen_row + 1);
             box < row_end(self, self->chosen_row + 1); box++)
            if (node_at(self, box->node)->parent == self->chosen &&
                (!best || box->width > best->width))
                best = box;
        if (!best)
            break;
        self->chosen = best->node;
    }
    self->view.list.cursor = self->chosen_row;
}

static Error *prepare(View *view)
{
    FlameView *self = (FlameView *)view;
    if (self->width != view->app->screen.width)
        TRY(start_layout(self));
    TRY(lay_out_rows(self, LARGER(view->list.cursor, self->chosen_row) + 2 * view->list.height));
    if (view->list.count && self->chosen_row >= view->list.count)
        return choose(self, self->chosen); // a narrower window has lost it
    if (view->list.count)
        choose_in_cursor_row(self);
    return NULL;
}

static Error *open_graph(View *view)
{
    FlameView *self = (FlameView *)view;
    TRY(call_tree_init(&self->tree, view->app->slice, TREE_CALLEES, NO_ID));
    return start_layout(self);
}

static void close_graph(View *view)
{
    FlameView *self = (FlameView *)view;
    call_tree_free(&self->tree);
    vector_free(&self->boxes);
    vector_free(&self->row_starts);
}

static uint32_t chosen_function(const View *view)
{
    const FlameView *self = (const FlameView *)view;
    return node_at(self, self->chosen)->function;
}

static Error *follow(View *view, uint32_t function)
{
    FlameView *self = (FlameView *)view;
    uint32_t node;
    TRY(tree_find_costliest(&self->tree, function, &node));
    return node == NO_ID || !node_at(self, node)->total ? NULL : choose(self, node);
}

// What has vanished since the base has no box.
static Error *find_drawn(FlameView *self, uint32_t from, int step, uint32_t *node)
{
    TRY(tree_find_next(&self->tree, self->view.app->matching, from, step, node));
    while (*node != NO_ID && !node_at(self, *node)->total)
        TRY(tree_find_next(&self->tree, self->view.app->matching, *node, step ? step : 1, node));
    return NULL;
}

static uint64_t position(const View *view)
{
    const FlameView *self = (const FlameView *)view;
    return (uint64_t)self->zoom << 32 | self->chosen;
}

static Error *restore(View *view, uint64_t saved)
{
    FlameView *self = (FlameView *)view;
    self->zoom = (uint32_t)(saved >> 32);
    self->chosen = (uint32_t)saved;
    list_jump(&view->list, self->chosen_row = depth_of(self, self->chosen));
    return start_layout(self);
}

static Error *carry(View *view, const View *old_view, const uint32_t *functions)
{
    FlameView *self = (FlameView *)view;
    const FlameView *old = (const FlameView *)old_view;
    AUTO_VECTOR IdVector nodes = {0};
    TRY(live_match_nodes(&self->tree, &old->tree, functions, &nodes));
    return restore(view, (uint64_t)live_nearest_node(&old->tree, &nodes, old->zoom) << 32 |
                             live_nearest_node(&old->tree, &nodes, old->chosen));
}

static Error *find(View *view, int step, bool *found)
{
    FlameView *self = (FlameView *)view;
    uint32_t node;
    TRY(find_drawn(self, self->chosen, step, &node));
    if (node == NO_ID)
        TRY(find_drawn(self, NO_ID, step, &node));
    *found = node != NO_ID;
    return *found ? choose(self, node) : NULL;
}

static void move_sideways(FlameView *self, int step)
{
    const Box *begin = row_begin(self, self->chosen_row), *end = row_end(self, self->chosen_row);
    for (const Box *box = begin; box < end; box++) {
        if (box->node == self->chosen && (step < 0 ? box > begin : box + 1 < end)) {
            self->chosen = box[step].node;
            return;
        }
    }
}

static Error *act(View *view, Action action, bool *is_done)
{
    FlameView *self = (FlameView *)view;
    *is_done = view->list.count != 0;
    if (!*is_done)
        return NULL;
    bool is_zoomed = self->zoom != CALL_TREE_ROOT;
    if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        move_sideways(self, action == ACTION_LEFT ? -1 : 1);
    } else if (action == ACTION_HOT_PATH || action == ACTION_LAST) {
        TRY(lay_out_rows(self, SIZE_MAX));
        view->list.cursor = view->list.count - 1;
    } else if (action == ACTION_ENTER && self->chosen != self->zoom) {
        self->zoom = self->chosen;
        return start_layout(self);
    } else if (is_zoomed &&
               (action == ACTION_ENTER || action == ACTION_COLLAPSE_ALL || action == ACTION_BACK)) {
        // The cursor goes up to the first caller that is still wide enough to be drawn.
        self->zoom = CALL_TREE_ROOT;
        while (units_percent(node_at(self, self->chosen)->total,
                             node_at(self, CALL_TREE_ROOT)->total) *
                       self->width <
                   100 &&
               self->chosen != CALL_TREE_ROOT)
            self->chosen = node_at(self, self->chosen)->parent;
        view->list.cursor = self->chosen_row = depth_of(self, self->chosen);
        return start_layout(self);
    } else {
        *is_done = false;
    }
    return NULL;
}

static bool click(View *view, int x)
{
    FlameView *self = (FlameView *)view;
    size_t row = view->list.cursor;
    for (const Box *box = row_begin(self, row); box < row_end(self, row); box++) {
        if (x >= left_edge(box) && x < right_edge(box)) {
            bool has_moved = box->node != self->chosen;
            self->chosen = box->node;
            self->chosen_row = row;
            return has_moved;
        }
    }
    view->list.cursor = self->chosen_row;
    return true;
}

static Pen box_pen(const FlameView *self, const CallNode *node)
{
    static const Pen by_kind[] = {[MODULE_NONE] = PEN_BOX_NEUTRAL,
                                  [MODULE_PROGRAM] = PEN_BOX_PROGRAM,
                                  [MODULE_LIBRARY] = PEN_BOX_LIBRARY,
                                  [MODULE_KERNEL] = PEN_BOX_KERNEL,
                                  [MODULE_JIT] = PEN_BOX_JIT};
    const App *app = self->view.app;
    if (search_matches_function(app, node->function))
        return PEN_BOX_MATCH;
    if (app->profile->base.is_present)
        return !change_is_significant(app->slice, node->base.total, node->total) ? PEN_BOX_NEUTRAL
               : node->total > node->base.total                                  ? PEN_BOX_GROWN
                                                                                 : PEN_BOX_SHRUNK;
    if (node->function == NO_ID)
        return PEN_BOX_NEUTRAL;
    return node->inlined ? PEN_BOX_INLINED
                         : by_kind[profile_module_of(app->profile, node->function)->kind];
}

static void draw_row(View *view, size_t row, Line *line)
{
    const FlameView *self = (const FlameView *)view;
    for (const Box *box = row_begin(self, row); box < row_end(self, row); box++) {
        const CallNode *node = node_at(self, box->node);
        size_t shade = ((size_t)(box - row_begin(self, row)) + row) % 2;
        Pen pen = box->node == self->chosen ? PEN_BOX_CHOSEN : box_pen(self, node) + shade;
        Line part = {line->screen, line->y, left_edge(box), SMALLER(right_edge(box), line->end)};
        line_glyph(&part, pen, "▏", "|");
        const char *name =
            node->function == NO_ID ? "all" : profile_label(view->app->profile, node->function);
        if (line_room(&part) >= COMFORTABLE_WIDTH - 1)
            line_name(&part, pen, name, line_room(&part));
        // Without colour, nothing else would show where a box ends.
        while (!line->screen->color && line_room(&part))
            line_glyph(&part, pen, "·", ".");
        line_fill_to(&part, pen, part.end);
    }
}

static void draw_titles(View *view, Line *line)
{
    const FlameView *self = (const FlameView *)view;
    const Slice *slice = view->app->slice;
    const CallNode *node = node_at(self, self->chosen);
    Unit unit = slice->metric->unit;
    line_print(line, PEN_BOLD, " Total %.1f%% (%s)  Self %.1f%% (%s)",
               units_percent(node->total, slice_total(slice)), units_format(unit, node->total).text,
               units_percent(node->self, slice_total(slice)), units_format(unit, node->self).text);
    if (slice->profile->base.is_present)
        line_print(line, PEN_BOLD, "  Change %s%s",
                   change_text(unit, node->base.total, node->total).text,
                   change_is_significant(slice, node->base.total, node->total) ? "*" : "");
    if (self->zoom != CALL_TREE_ROOT)
        line_print(line, PEN_WARM, "  [zoomed to %.1f%%]",
                   units_percent(node_at(self, self->zoom)->total, slice_total(slice)));
}

const ViewType flame_view = {
    .name = "Flame",
    .hints = "Enter zoom  - zoom out  * hot path  / search  a code  q quit",
    .size = sizeof(FlameView),
    .open = open_graph,
    .close = close_graph,
    .draw_titles = draw_titles,
    .draw_row = draw_row,
    .prepare = prepare,
    .function = chosen_function,
    .follow = follow,
    .act = act,
    .click = click,
    .find = find,
    .position = position,
    .restore = restore,
    .carry = carry,
    .has_own_cursor = true,
};
