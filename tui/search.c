#include "tui/search.h"

#include <ctype.h>

bool search_matches_text(const App *app, const char *text)
{
    if (!buffer_size(&app->query))
        return false;
    // search_update has put a NUL after it.
    const char *query = (const char *)app->query.bytes.items, *at = query;
    while (*at && !isupper((unsigned char)*at))
        at++;
    return *at ? strstr(text, query) : strcasestr(text, query);
}

Error *search_update(App *app)
{
    free(TAKE(app->matching));
    if (!*buffer_text(&app->query))
        return buffer_check(&app->query);
    TRY(ALLOCATE(&app->matching, app->profile->functions.count));
    for (uint32_t id = 0; id < app->profile->functions.count; id++)
        app->matching[id] = search_matches_text(app, profile_label(app->profile, id));
    return NULL;
}

static bool find_row(View *view, int step)
{
    List *list = &view->list;
    for (size_t distance = step != 0; list->count && distance <= list->count; distance++) {
        size_t row = (list->cursor + (step < 0 ? list->count - distance : distance)) % list->count;
        if (view->type->row_matches(view, row)) {
            list_jump(list, row);
            return true;
        }
    }
    return false;
}

Error *search_step(App *app, int step)
{
    View *view = app_view(app);
    if (!app->matching) {
        if (step)
            app_say(app, "there is no search yet; / starts one");
        return NULL;
    }
    bool found;
    if (view->type->find)
        TRY(view->type->find(view, step, &found));
    else
        found = find_row(view, step);
    if (!found)
        app_say(app, "no match for '%s'", buffer_text(&app->query));
    return NULL;
}
