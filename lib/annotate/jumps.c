#include "annotate/jumps.h"

// A cell says which of its sides a line touches. Cell 0 is beside the instruction and holds the
// tips; the lanes follow outwards.
enum { UP = 1, DOWN = 2, OUTWARD = 4, INWARD = 8, TIP = 16 };

typedef struct {
    size_t first_jump, jump_count;
    uint32_t top, bottom;
} Arrow;

static int by_target(const void *left, const void *right)
{
    const Jump *a = left, *b = right;
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->from, b->from);
}

static int shortest_first(const void *left, const void *right)
{
    const Arrow *a = left, *b = right;
    int order = COMPARE(a->bottom - a->top, b->bottom - b->top);
    return order ? order : COMPARE(a->top, b->top);
}

static bool lane_is_free(const AnnotationRow *rows, const Arrow *arrow, size_t lane)
{
    for (uint32_t row = arrow->top; row <= arrow->bottom; row++)
        if (rows[row].lanes[lane] & (UP | DOWN))
            return false;
    return true;
}

static void draw_end(AnnotationRow *row, size_t lane, uint8_t tip)
{
    row->lanes[lane] |= INWARD;
    for (size_t inner = 0; inner < lane; inner++)
        row->lanes[inner] |= OUTWARD | INWARD;
    row->lanes[0] |= tip;
}

static void draw_arrow(Annotation *annotation, const Jump *jumps, const Arrow *arrow)
{
    AnnotationRow *rows = annotation->rows.items;
    size_t lane = 1;
    while (lane <= MOST_LANES && !lane_is_free(rows, arrow, lane))
        lane++;
    if (lane > MOST_LANES || arrow->top == arrow->bottom)
        return;
    annotation->lane_count = LARGER(annotation->lane_count, lane);
    for (uint32_t row = arrow->top; row <= arrow->bottom; row++)
        rows[row].lanes[lane] |= (row > arrow->top ? UP : 0) | (row < arrow->bottom ? DOWN : 0);
    draw_end(&rows[jumps[arrow->first_jump].to], lane, TIP);
    for (size_t i = 0; i < arrow->jump_count; i++)
        draw_end(&rows[jumps[arrow->first_jump + i].from], lane, 0);
}

Error *jumps_lay_out(Annotation *annotation, Jumps *jumps)
{
    vector_sort(jumps, by_target);
    AUTO_VECTOR VECTOR(Arrow) arrows = {0};
    for (size_t i = 0; i < jumps->count; i++) {
        Jump jump = jumps->items[i];
        if (!i || jump.to != jumps->items[i - 1].to)
            TRY(vector_push(&arrows, (Arrow){i, 0, jump.to, jump.to}));
        Arrow *arrow = vector_last(&arrows);
        arrow->jump_count++;
        arrow->top = SMALLER(arrow->top, jump.from);
        arrow->bottom = LARGER(arrow->bottom, jump.from);
    }
    vector_sort(&arrows, shortest_first);
    VECTOR_EACH (arrow, &arrows)
        draw_arrow(annotation, jumps->items, arrow);
    return NULL;
}

static const char *glyph(uint8_t cell, bool unicode)
{
    if (cell & TIP)
        return unicode ? "▸" : ">";
    // A line that only passes in front of a lane is drawn over it, so that no joint is implied.
    if (cell & OUTWARD)
        return unicode ? "─" : "-";
    switch (cell) {
    case UP | DOWN:
        return unicode ? "│" : "|";
    case UP | DOWN | INWARD:
        return unicode ? "├" : "+";
    case DOWN | INWARD:
        return unicode ? "┌" : ",";
    case UP | INWARD:
        return unicode ? "└" : "`";
    default:
        return " ";
    }
}

void annotation_draw_jumps(const Annotation *annotation, const AnnotationRow *row, bool unicode,
                           Buffer *out)
{
    for (size_t lane = annotation->lane_count + 1; annotation->lane_count && lane-- > 0;)
        buffer_put_text(out, glyph(row->lanes[lane], unicode));
}
