#include "formats/text/syscall_columns.h"

enum { WIDTH = 9, GAP = 2 };

static const struct {
    const char *title, *field;
    Unit unit;
} columns[SYSCALL_FIGURES] = {{"Calls", "syscalls", UNIT_COUNT},
                              {"Time", "syscall_time_ns", UNIT_NANOSECONDS},
                              {"Errors", "syscall_errors", UNIT_COUNT}};

size_t syscall_columns_width(const Totals *totals)
{
    return totals->has_syscalls ? (SYSCALL_FIGURES - 1) * (WIDTH + GAP) : 0;
}

void syscall_columns_print(const TextOutput *out, const Totals *totals, const Group *group)
{
    const char *chosen = profile_text(totals->slice->profile, totals->slice->metric->name);
    for (size_t i = 0; totals->has_syscalls && i < SYSCALL_FIGURES; i++) {
        if (strcmp(chosen, SYSCALL_METRICS[i]) == 0)
            continue;
        ShortText text = {""};
        if (group && group->syscalls[i])
            text = units_format(columns[i].unit, group->syscalls[i]);
        style_print(out, group ? INK_PLAIN : INK_BOLD, "%*s%*s", WIDTH,
                    group ? text.text : columns[i].title, GAP, "");
    }
}

void syscall_columns_write(DataWriter *writer, const Totals *totals, const Group *group)
{
    for (size_t i = 0; totals->has_syscalls && i < SYSCALL_FIGURES; i++)
        data_integer(writer, columns[i].field, group ? group->syscalls[i] : 0);
}
