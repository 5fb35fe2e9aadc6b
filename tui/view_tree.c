// The call tree, top-down and bottom-up, and one function's callers and callees, which are two
// small trees in one list. As in `dprof graph`, only a fork indents.

#include "profile/tree_search.h"
#include "tui/columns.h"
#include "tui/live.h"
#include "tui/search.h"

enum { MOST_TREES = 2, GUIDE_WIDTH = 2, DEEPEST_HOT_PATH = 4096, HOT_PATH_SHARE = 8 };

typedef struct {
    CallTree calls;
    VECTOR(bool) is_open; // by node; may be shorter
} Tree;

typedef struct {
    uint32_t tree, node;
    uint32_t forks; // among its ancestors
} Row;

typedef struct {
    View view;
    Tree trees[MOST_TREES];
    size_t tree_count;
    VECTOR(Row) rows;
} TreeView;

static void close_trees(View *view)
{
    TreeView *self = (TreeView *)view;
    for (size_t i = 0; i < self->tree_count; i++) {
        call_tree_free(&self->trees[i].calls);
        vector_free(&self->trees[i].is_open);
    }
    self->tree_count = 0;
    vector_free(&self->rows);
}

static const CallNode *node_of(const TreeView *self, Row row)
{
    return &self->trees[row.tree].calls.nodes.items[row.node];
}

static bool is_open(const Tree *tree, uint32_t node)
{
    return node < tree->is_open.count && tree->is_open.items[node];
}

static Error *set_open(Tree *tree, uint32_t node, bool open)
{
    TRY(call_tree_expand(&tree->calls, node));
    TRY(vector_resize(&tree->is_open, tree->calls.nodes.count));
    tree->is_open.items[node] = open && tree->calls.nodes.items[node].child_count;
    return NULL;
}

static Error *list_tree(TreeView *self, uint32_t index)
{
    const Tree *tree = &self->trees[index];
    AUTO_VECTOR VECTOR(Row) pending = {0};
    TRY(vector_push(&pending, (Row){index, CALL_TREE_ROOT}));
    while (pending.count) {
        Row row = pending.items[--pending.count];
        const CallNode *node = node_of(self, row);
        if (node->function != NO_ID)
            TRY(vector_push(&self->rows, row));
        // The top level of a whole tree is a plain list.
        uint32_t forks = row.forks + (node->child_count > 1 && node->function != NO_ID);
        for (uint32_t i = is_open(tree, row.node) ? node->child_count : 0; i-- > 0;)
            TRY(vector_push(&pending, (Row){index, node->first_child + i, forks}));
    }
    return NULL;
}

// Lists the rows again, with that node in sight and under the cursor.
static Error *show(TreeView *self, uint32_t index, uint32_t node)
{
    Tree *tree = &self->trees[index];
    for (uint32_t at = node; (at = tree->calls.nodes.items[at].parent) != NO_ID;)
        TRY(set_open(tree, at, true));
    self->rows.count = 0;
    for (uint32_t i = 0; i < self->tree_count; i++)
        TRY(list_tree(self, i));
    self->view.list.count = self->rows.count;
    for (size_t i = 0; i < self->rows.count; i++)
        if (self->rows.items[i].tree == index && self->rows.items[i].node == node)
            list_jump(&self->view.list, i);
    return NULL;
}

// A function whose first part was inlined only seems to.
static bool recurs(const CallNode *nodes, uint32_t node)
{
    for (uint32_t at = nodes[node].parent; at != NO_ID; at = nodes[at].parent)
        if (nodes[at].function == nodes[node].function && !nodes[at].inlined)
            return true;
    return false;
}

// Opens the costliest child of each node in turn, until the cost stays in a node, scatters or
// dwindles. From the root it also stops at recursion, which would push the top out of sight.
static Error *open_hot_path(TreeView *self, uint32_t index, uint32_t node)
{
    Tree *tree = &self->trees[index];
    int64_t least = call_node_size(&tree->calls.nodes.items[node]) / HOT_PATH_SHARE;
    bool is_from_root = tree->calls.nodes.items[node].function == NO_ID;
    for (size_t depth = 0; depth < DEEPEST_HOT_PATH; depth++) {
        TRY(set_open(tree, node, true));
        const CallNode *nodes = tree->calls.nodes.items;
        uint32_t child = call_tree_hottest_child(&tree->calls, node);
        int64_t needed = LARGER(LARGER(least, nodes[node].self), nodes[node].total / 4);
        if (child == NO_ID || (depth && call_node_size(&nodes[child]) < needed) ||
            (is_from_root && recurs(nodes, child)))
            break;
        node = child;
    }
    return show(self, index, node);
}

static Error *add_tree(TreeView *self, TreeDirection direction, uint32_t function)
{
    const App *app = self->view.app;
    Tree *tree = &self->trees[self->tree_count++];
    TRY(call_tree_init(&tree->calls, app->slice, direction, function));
    tree->calls.order = app->preferences.tree_order;
    return set_open(tree, CALL_TREE_ROOT, true);
}

static Error *open_top_down(View *view)
{
    TRY(add_tree((TreeView *)view, TREE_CALLEES, NO_ID));
    return open_hot_path((TreeView *)view, 0, CALL_TREE_ROOT);
}

static Error *open_bottom_up(View *view)
{
    TRY(add_tree((TreeView *)view, TREE_CALLERS, NO_ID));
    return show((TreeView *)view, 0, CALL_TREE_ROOT);
}

static Error *center_on(View *view, uint32_t function)
{
    TreeView *self = (TreeView *)view;
    close_trees(view);
    view->list = (List){.height = view->list.height};
    if (function == NO_ID)
        return NULL;
    TRY(add_tree(self, TREE_CALLERS, function));
    TRY(add_tree(self, TREE_CALLEES, function));
    return show(self, 1, CALL_TREE_ROOT);
}

static Error *open_callers(View *view)
{
    return center_on(view, view->app->function);
}

static uint32_t center_function(const View *view)
{
    const TreeView *self = (const TreeView *)view;
    return self->tree_count ? self->trees[0].calls.nodes.items[CALL_TREE_ROOT].function : NO_ID;
}

static Row cursor_row(const TreeView *self)
{
    return self->rows.items[self->view.list.cursor];
}

static uint32_t function_at_cursor(const View *view)
{
    const TreeView *self = (const TreeView *)view;
    return self->rows.count ? node_of(self, cursor_row(self))->function : NO_ID;
}

static Error *follow(View *view, uint32_t function)
{
    TreeView *self = (TreeView *)view;
    uint32_t node;
    TRY(tree_find_costliest(&self->trees[0].calls, function, &node));
    return node == NO_ID ? NULL : show(self, 0, node);
}

static Error *find(View *view, int step, bool *found)
{
    TreeView *self = (TreeView *)view;
    *found = false;
    if (!self->rows.count)
        return NULL;
    Row row = cursor_row(self);
    // The rest of the cursor's tree, any other tree, and then the first from its start.
    for (size_t turn = 0; !*found && turn <= self->tree_count; turn++) {
        uint32_t index = (uint32_t)((row.tree + turn) % self->tree_count), node;
        TRY(tree_find_next(&self->trees[index].calls, view->app->matching, turn ? NO_ID : row.node,
                           step, &node));
        *found = node != NO_ID;
        if (*found)
            TRY(show(self, index, node));
    }
    return NULL;
}

static uint64_t position(const View *view)
{
    const TreeView *self = (const TreeView *)view;
    return self->rows.count ? (uint64_t)cursor_row(self).tree << 32 | cursor_row(self).node : 0;
}

static Error *restore(View *view, uint64_t saved)
{
    TreeView *self = (TreeView *)view;
    return self->rows.count ? show(self, (uint32_t)(saved >> 32), (uint32_t)saved) : NULL;
}

static Error *carry(View *view, const View *old_view, const uint32_t *functions)
{
    TreeView *self = (TreeView *)view;
    const TreeView *old = (const TreeView *)old_view;
    if (!old->rows.count || old->tree_count != self->tree_count) {
        if (view->type != &tree_view)
            return NULL;
        return open_hot_path(self, 0, CALL_TREE_ROOT);
    }
    Row cursor = cursor_row(old);
    uint32_t node = CALL_TREE_ROOT;
    for (uint32_t i = 0; i < self->tree_count; i++) {
        AUTO_VECTOR IdVector nodes = {0};
        Tree *tree = &self->trees[i];
        TRY(live_match_nodes(&tree->calls, &old->trees[i].calls, functions, &nodes));
        tree->is_open.count = 0;
        for (uint32_t at = 0; at < nodes.count; at++)
            if (nodes.items[at] != NO_ID && is_open(&old->trees[i], at))
                TRY(set_open(tree, nodes.items[at], true));
        if (i == cursor.tree)
            node = live_nearest_node(&old->trees[i].calls, &nodes, cursor.node);
    }
    TRY(show(self, cursor.tree, node));
    list_settle(&view->list);
    return NULL;
}

static Error *collapse_all(TreeView *self, Row row)
{
    Tree *tree = &self->trees[row.tree];
    tree->is_open.count = 0;
    const CallNode *nodes = tree->calls.nodes.items;
    while (row.node != CALL_TREE_ROOT && nodes[row.node].parent != CALL_TREE_ROOT)
        row.node = nodes[row.node].parent;
    TRY(set_open(tree, CALL_TREE_ROOT, true));
    return show(self, row.tree, row.node);
}

static Error *sort_by_next(App *app)
{
    TreeOrder *order = &app->preferences.tree_order;
    *order = *order == ORDER_SELF            ? ORDER_NAME
             : *order != ORDER_NAME          ? ORDER_SELF
             : app->profile->base.is_present ? ORDER_CHANGE
                                             : ORDER_SIZE;
    return app_reopen(app);
}

static Error *act(View *view, Action action, bool *is_done)
{
    TreeView *self = (TreeView *)view;
    if (!self->rows.count)
        return NULL;
    Row row = cursor_row(self);
    Tree *tree = &self->trees[row.tree];
    CallNode node = *node_of(self, row);
    bool was_open = is_open(tree, row.node);
    *is_done = true;
    switch (action) {
    case ACTION_ENTER:
        if (tree->calls.of_function && row.node != CALL_TREE_ROOT)
            return app_visit(view->app, VIEW_CALLERS, node.function);
        TRY(set_open(tree, row.node, !was_open));
        return show(self, row.tree, row.node);
    case ACTION_RIGHT:
        TRY(set_open(tree, row.node, true));
        return show(self, row.tree, was_open ? node.first_child : row.node);
    case ACTION_LEFT:
        TRY(set_open(tree, row.node, false));
        return show(self, row.tree, was_open || node.parent == NO_ID ? row.node : node.parent);
    case ACTION_HOT_PATH:
        return open_hot_path(self, row.tree, row.node);
    case ACTION_COLLAPSE_ALL:
        return collapse_all(self, row);
    case ACTION_SORT:
        view->app->function = tree->calls.of_function ? center_function(view) : node.function;
        return sort_by_next(view->app);
    default:
        *is_done = false;
        return NULL;
    }
}

static bool has_self_column(const TreeView *self)
{
    return self->view.type != &inverted_view;
}

static void draw_titles(View *view, Line *line)
{
    TreeView *self = (TreeView *)view;
    TreeOrder order = self->tree_count ? self->trees[0].calls.order : ORDER_SIZE;
    columns_draw_titles(view->app, line, has_self_column(self),
                        order == ORDER_NAME                            ? SORTED_BY_NAME
                        : order == ORDER_SELF && has_self_column(self) ? SORTED_BY_SELF
                                                                       : SORTED_BY_TOTAL,
                        view->type == &tree_view       ? "Each function, then its callees"
                        : view->type == &inverted_view ? "Self cost, divided among callers"
                                                       : "Function");
}

// Far down a tree, the outer guides are dropped so that the rows near the cursor keep their names.
static uint32_t first_guide(const TreeView *self, int room)
{
    uint32_t most = (uint32_t)LARGER(room / 3 / GUIDE_WIDTH, 2), forks = cursor_row(self).forks;
    return forks > most ? (forks - most / 2) / (most / 2) * (most / 2) : 0;
}

static void draw_guides(const TreeView *self, Row row, Line *line)
{
    const CallNode *nodes = self->trees[row.tree].calls.nodes.items;
    uint32_t first = first_guide(self, line_room(line));
    uint32_t end = SMALLER(row.forks, first + (uint32_t)line_room(line) * 2 / 3 / GUIDE_WIDTH);
    int start = line->x;
    for (uint32_t at = row.node, fork = row.forks; fork > first; at = nodes[at].parent) {
        const CallNode *parent = &nodes[nodes[at].parent];
        if (parent->child_count == 1 || --fork >= end)
            continue;
        bool is_last = at == parent->first_child + parent->child_count - 1;
        line->x = start + (int)(fork - first) * GUIDE_WIDTH;
        if (at == row.node)
            line_glyph(line, PEN_FAINT, is_last ? "└─" : "├─", is_last ? "`-" : "|-");
        else if (!is_last)
            line_glyph(line, PEN_FAINT, "│", "|");
    }
    line->x = start + (end > first ? (int)(end - first) * GUIDE_WIDTH : 0);
    if (row.forks < first)
        line_glyph(line, PEN_FAINT, "«", "<");
}

static void draw_row(View *view, size_t index, Line *line)
{
    TreeView *self = (TreeView *)view;
    Row row = self->rows.items[index];
    const Tree *tree = &self->trees[row.tree];
    const CallNode *node = node_of(self, row);
    bool has_callees = tree->calls.direction == TREE_CALLEES;
    columns_draw_costs(view->app, line,
                       (RowCosts){has_callees ? node->self : 0,
                                  node->total,
                                  {has_callees ? node->base.self : 0, node->base.total},
                                  has_self_column(self),
                                  node->calls,
                                  node->time});
    draw_guides(self, row, line);
    if (node->total == node->self && node->base.total == node->base.self)
        line_glyph(line, PEN_FAINT, "· ", ". ");
    else if (is_open(tree, row.node))
        line_glyph(line, PEN_FAINT, "▾ ", "- ");
    else
        line_glyph(line, PEN_BOLD, "▸ ", "+ ");
    if (row.node == CALL_TREE_ROOT)
        line_print(line, PEN_BOLD, has_callees ? "Callees of " : "Callers of ");
    columns_draw_function(view->app, line, node->function, node->inlined);
}

#define TREE_CALLBACKS                                                              \
    .size = sizeof(TreeView), .close = close_trees, .draw_titles = draw_titles,     \
    .draw_row = draw_row, .function = function_at_cursor, .act = act, .find = find, \
    .position = position, .restore = restore, .carry = carry

#define TREE_HINTS "Enter open  * hot path  / search  f focus  a code  u back  q quit"

const ViewType tree_view = {"Tree", TREE_HINTS, .open = open_top_down, .follow = follow,
                            TREE_CALLBACKS};
const ViewType inverted_view = {"Inverted", TREE_HINTS, .open = open_bottom_up, .follow = follow,
                                TREE_CALLBACKS};
const ViewType callers_view = {"Callers",
                               "Enter go to it  Right expand  a code  u back  q quit",
                               .open = open_callers,
                               .follow = center_on,
                               .subject = center_function,
                               TREE_CALLBACKS};
