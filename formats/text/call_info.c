#include "formats/text/call_info.h"

#include <inttypes.h>

#include "base/file.h"
#include "profile/call_notes.h"

static ShortText count(uint64_t value)
{
    return units_count((int64_t)value);
}

static const char *module_name(const Profile *profile, size_t module)
{
    return path_base_name(profile_text(profile, profile->calls.modules.items[module].path));
}

static void print_endings(const TextOutput *out, const Profile *profile)
{
    VECTOR_EACH (ending, &profile->calls.endings) {
        if (ending == profile->calls.endings.items)
            style_fact(out, "died", "of %s",
                       signal_name(recording_signal(&profile->recording)).text);
        const Thread *thread = &profile->threads.items[ending->thread];
        SCOPED(buffer_free) Buffer stack = {0};
        call_ending_describe(profile, ending, MOST_ENDING_CALLS, &stack);
        style_fact(out, "", "thread %" PRIu64 " (%s) ended in %s", thread->key.id,
                   profile_text(profile, thread->name), buffer_text(&stack));
    }
}

void call_info_print(const TextOutput *out, const Profile *profile)
{
    const Calls *calls = &profile->calls;
    if (calls->is_traced)
        style_fact(out, "calls", "%s%s%s%s, with %s lost", calls->counts_only ? "counted" : "timed",
                   calls->cost ? " at a cost of " : "",
                   calls->cost ? call_cost_text(calls).text : "", calls->cost ? " each" : "",
                   count(calls->lost).text);
    for (size_t i = 0; i < calls->modules.count; i++) {
        const TracedModule *module = &calls->modules.items[i];
        style_fact(out, i ? "" : "traced", "%s: %s function%s and %s library call%s; %s left out",
                   module_name(profile, i), count(module->functions).text,
                   units_plural(module->functions), count(module->library_calls).text,
                   units_plural(module->library_calls), count(module->left_out).text);
    }
    print_endings(out, profile);
}

void call_info_print_left_out(const TextOutput *out, const Profile *profile)
{
    uint32_t module = NO_ID;
    VECTOR_EACH (function, &profile->calls.left_out) {
        if (function->module != module) {
            module = function->module;
            style_print(out, INK_BOLD, "\nleft out of ");
            style_name(out, INK_BOLD, module_name(profile, module), 0);
            fputs(":\n", out->stream);
        }
        fputs("  ", out->stream);
        style_name(out, INK_PLAIN, profile_text(profile, function->name), 0);
        fputc(' ', out->stream);
        style_name(out, INK_FAINT, profile_text(profile, function->reason), 0);
        fputc('\n', out->stream);
    }
}

void call_info_write_totals(DataWriter *writer, const Profile *profile)
{
    const Calls *calls = &profile->calls;
    if (calls->is_traced) {
        data_boolean(writer, "calls_count_only", calls->counts_only);
        data_integer(writer, "calls_lost", (int64_t)calls->lost);
    } else {
        data_null(writer, "calls_count_only");
        data_null(writer, "calls_lost");
    }
    data_known(writer, "calls_cost_ps", calls->cost);
}

static void write_module(DataWriter *writer, const void *context, uint32_t index)
{
    const Profile *profile = context;
    const TracedModule *module = &profile->calls.modules.items[index];
    data_text(writer, "name", module_name(profile, index));
    data_text(writer, "path", profile_text(profile, module->path));
    data_integer(writer, "functions", (int64_t)module->functions);
    data_integer(writer, "library_calls", (int64_t)module->library_calls);
    data_integer(writer, "left_out", (int64_t)module->left_out);
}

static void write_left_out(DataWriter *writer, const void *context, uint32_t index)
{
    const Profile *profile = context;
    const LeftOut *function = &profile->calls.left_out.items[index];
    data_text(writer, "name", profile_text(profile, function->name));
    data_text(writer, "module", module_name(profile, function->module));
    data_integer(writer, "offset", (int64_t)function->offset);
    data_text(writer, "reason", profile_text(profile, function->reason));
}

static void write_ending(DataWriter *writer, const void *context, uint32_t index)
{
    const Profile *profile = context;
    const CallEnding *ending = &profile->calls.endings.items[index];
    const Thread *thread = &profile->threads.items[ending->thread];
    data_integer(writer, "pid", (int64_t)profile->processes.items[thread->process].key.id);
    data_integer(writer, "tid", (int64_t)thread->key.id);
    data_text(writer, "thread", profile_text(profile, thread->name));
    data_integer(writer, "depth", ending->depth);
    SCOPED(buffer_free) Buffer stack = {0};
    for (size_t i = SMALLER(ending->depth, MOST_ENDING_CALLS); i-- > 0;)
        buffer_put_format(&stack, "%s%s", profile_label(profile, ending->functions[i]),
                          i ? ";" : "");
    data_text(writer, "stack", buffer_text(&stack));
}

void call_info_write_lists(DataWriter *writer, const Profile *profile)
{
    const Calls *calls = &profile->calls;
    data_list(writer, "traced", calls->modules.count, write_module, profile);
    data_list(writer, "left_out", calls->left_out.count, write_left_out, profile);
    data_list(writer, "ended_in", calls->endings.count, write_ending, profile);
}
