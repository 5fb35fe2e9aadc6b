#include "formats/text/groups.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"

enum { GAP = 2, LEAST_FOR_MODULE = 42 };

const char *const GROUPING_NAMES[] = {"function", "line",    "file", "module",
                                      "thread",   "process", NULL};

static const char *const side_titles[BY_PROCESS + 1] = {
    [BY_FUNCTION] = "Module", [BY_LINE] = "Line", [BY_THREAD] = "PID/TID", [BY_PROCESS] = "PID"};
static const char *const name_titles[] = {"Function", "Function", "File",
                                          "Module",   "Thread",   "Process"};

static const char *module_name(const Profile *profile, uint32_t function)
{
    return profile_text(profile, profile_module_of(profile, function)->name);
}

static bool is_by_task_name(const Totals *totals)
{
    return totals_are_by_task(totals) && totals->slice->profile->base.is_present;
}

// Another tool's file may not tell.
static bool is_known_id(const Profile *profile, uint64_t id)
{
    return id || !profile->recording.format;
}

static void put_id(const Profile *profile, uint64_t id, Buffer *text)
{
    if (is_known_id(profile, id))
        buffer_put_format(text, "%" PRIu64, id);
    else
        buffer_put_text(text, "-");
}

static void write_id(DataWriter *writer, const Profile *profile, const char *name, uint64_t id)
{
    if (is_known_id(profile, id))
        data_integer(writer, name, (int64_t)id);
    else
        data_null(writer, name);
}

static const char *side_text(const Totals *totals, const Group *group, Buffer *scratch)
{
    const Profile *profile = totals->slice->profile;
    uint32_t id = group->key.id;
    buffer_clear(scratch);
    if (totals->grouping == BY_THREAD) {
        const Thread *thread = &profile->threads.items[id];
        put_id(profile, profile->processes.items[thread->process].key.id, scratch);
        buffer_put_text(scratch, "/");
        put_id(profile, thread->key.id, scratch);
    } else if (totals->grouping == BY_PROCESS) {
        put_id(profile, profile->processes.items[id].key.id, scratch);
    } else if (group->key.file) {
        buffer_put_format(scratch, "%s:%u", path_base_name(profile_text(profile, group->key.file)),
                          group->key.line);
    } else {
        buffer_put_text(scratch, module_name(profile, id));
    }
    return buffer_text(scratch);
}

GroupColumns group_columns(const TextOutput *out, const Totals *totals, size_t row_count,
                           size_t used)
{
    GroupColumns columns = {.totals = totals};
    bool is_cramped =
        totals->grouping == BY_FUNCTION && out->width && style_room(out, used) < LEAST_FOR_MODULE;
    if (side_titles[totals->grouping] && !is_by_task_name(totals) && !is_cramped) {
        SCOPED(buffer_free) Buffer scratch = {0};
        size_t widest = strlen(side_titles[totals->grouping]);
        for (size_t i = 0; i < row_count; i++) {
            size_t width = text_width(side_text(totals, &totals->groups.items[i], &scratch));
            widest = LARGER(widest, width);
        }
        size_t limit = out->width ? LARGER(style_room(out, used) * 3 / 10, 8) : widest;
        columns.side_width = SMALLER(widest, limit);
        used += columns.side_width + GAP;
    }
    columns.name_width = style_room(out, used);
    return columns;
}

void group_print_titles(const TextOutput *out, const GroupColumns *columns)
{
    Grouping grouping = columns->totals->grouping;
    if (columns->side_width)
        style_print(out, INK_BOLD, "%-*s", (int)columns->side_width + GAP, side_titles[grouping]);
    style_print(out, INK_BOLD, "%s", name_titles[grouping]);
}

void group_print(const TextOutput *out, const GroupColumns *columns, const Group *group)
{
    const Totals *totals = columns->totals;
    if (columns->side_width) {
        SCOPED(buffer_free) Buffer scratch = {0};
        size_t used = style_name(out, INK_FAINT, side_text(totals, group, &scratch),
                                 out->width ? columns->side_width : 0);
        style_pad(out, SMALLER(used, columns->side_width), columns->side_width + GAP);
    }
    if (totals->grouping == BY_FUNCTION || totals->grouping == BY_LINE)
        style_function(out, totals->slice->profile, group->key.id, group->inlined,
                       columns->name_width);
    else
        style_name(out, INK_PLAIN, totals_name(totals, group), columns->name_width);
}

static void write_function_fields(DataWriter *writer, const Totals *totals, const Group *group)
{
    const Profile *profile = totals->slice->profile;
    const Function *function = group ? profile_function(profile, group->key.id) : &(Function){0};
    bool by_line = group && totals->grouping == BY_LINE;
    data_text(writer, "name", profile_text(profile, function->name));
    data_text(writer, "signature", profile_text(profile, function->key.signature));
    data_text(writer, "module", group ? module_name(profile, group->key.id) : "");
    data_text(writer, "file",
              profile_text(profile, by_line ? group->key.file : function->key.file));
    data_known(writer, "line", by_line ? group->key.line : function->key.line);
    data_boolean(writer, "inlined", group && group->inlined);
}

void group_write_fields(DataWriter *writer, const Totals *totals, const Group *group)
{
    const Profile *profile = totals->slice->profile;
    if (totals->grouping == BY_FUNCTION || totals->grouping == BY_LINE) {
        write_function_fields(writer, totals, group);
        return;
    }
    data_text(writer, "name", group ? totals_name(totals, group) : "");
    if (is_by_task_name(totals))
        return;
    uint32_t id = group ? group->key.id : 0;
    if (totals->grouping == BY_MODULE) {
        data_text(writer, "path", profile_text(profile, profile->modules.items[id].path));
    } else if (totals->grouping == BY_PROCESS) {
        write_id(writer, profile, "pid", group ? profile->processes.items[id].key.id : 0);
    } else if (totals->grouping == BY_THREAD) {
        const Thread *thread = group ? &profile->threads.items[id] : NULL;
        write_id(writer, profile, "pid",
                 thread ? profile->processes.items[thread->process].key.id : 0);
        write_id(writer, profile, "tid", thread ? thread->key.id : 0);
    }
}
