#include "tui/list.h"

static size_t moved(size_t row, long by, size_t highest)
{
    if (by < 0)
        return row > (size_t)-by ? row - (size_t)-by : 0;
    return SMALLER(row + (size_t)by, highest);
}

static size_t last_row(const List *list)
{
    return list->count ? list->count - 1 : 0;
}

static size_t last_top(const List *list)
{
    return list->count > list->height ? list->count - list->height : 0;
}

bool list_act(List *list, Action action)
{
    long page = (long)LARGER(list->height, 2) - 1;
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        list->cursor = moved(list->cursor, action == ACTION_UP ? -1 : 1, last_row(list));
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        page = action == ACTION_PAGE_UP ? -page : page;
        list->cursor = moved(list->cursor, page, last_row(list));
        list->top = moved(list->top, page, last_top(list));
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        list->cursor = action == ACTION_FIRST ? 0 : last_row(list);
        return true;
    default:
        return false;
    }
}

void list_jump(List *list, size_t row)
{
    list->cursor = row;
    if (row < list->top || row >= list->top + list->height)
        list->top = moved(row, -(long)list->height / 2, 0);
}

void list_scroll(List *list, long rows)
{
    list->top = moved(list->top, rows, last_top(list));
    list->cursor = LARGER(list->cursor, list->top);
    list->cursor = SMALLER(list->cursor, list->top + LARGER(list->height, 1) - 1);
}

void list_settle(List *list)
{
    list->cursor = SMALLER(list->cursor, last_row(list));
    list->top = SMALLER(SMALLER(list->top, last_top(list)), list->cursor);
    if (list->height && list->cursor >= list->top + list->height)
        list->top = list->cursor - list->height + 1;
}
