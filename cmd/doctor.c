#include <signal.h>

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/command.h"
#include "cmd/output.h"
#include "doctor/checkup.h"

typedef enum { AS_TABLE, AS_JSON } DoctorFormat;

typedef struct {
    DoctorFormat format;
} DoctorOptions;

enum { NAME_WIDTH = 19, VERDICT_WIDTH = 10, INDENT = NAME_WIDTH + VERDICT_WIDTH };

static const struct {
    const char *word;
    Ink ink;
} verdicts[] = {
    [FOUND_YES] = {"yes", INK_GOOD},
    [FOUND_PARTLY] = {"partly", INK_WARM},
    [FOUND_NO] = {"no", INK_HOT},
    [FOUND_UNTESTED] = {"untested", INK_FAINT},
};

static void print_setting(const TextOutput *out, const char *name, long value)
{
    style_print(out, INK_PLAIN, "%-*s%s\n", INDENT, name,
                value == SETTING_MISSING ? "none" : units_count(value).text);
}

static void print_settings(const TextOutput *out, const MachineSettings *settings)
{
    style_print(out, INK_PLAIN, "%-*s%u\n", INDENT, "user", settings->uid);
    print_setting(out, "kernel.perf_event_paranoid", settings->paranoid);
    print_setting(out, "kernel.kptr_restrict", settings->kptr_restrict);
    print_setting(out, "kernel.yama.ptrace_scope", settings->ptrace_scope);
    style_print(out, INK_PLAIN, "%-*s%s\n", INDENT, "seccomp filter",
                settings->has_seccomp_filter ? "yes" : "none");
    style_print(out, INK_PLAIN, "%-*s%s\n\n", INDENT, "limit on locked memory",
                settings->memlock == SETTING_MISSING
                    ? "none"
                    : units_format(UNIT_BYTES, settings->memlock).text);
}

// Without the command, which follows on a line of its own.
static Error *put_remedy(Buffer *text, const Finding *finding)
{
    const char *remedy = finding->remedy;
    const char *command = finding->command ? strstr(remedy, finding->command) : NULL;
    const char *end = command ? command + strlen(finding->command) : NULL;
    AUTO_FREE char *shorter = NULL;
    if (command && command > remedy && command[-1] == '\'' && *end == '\'')
        TRY(memory_format(&shorter, "%.*sthe command below%s", (int)(command - 1 - remedy), remedy,
                          end + 1));
    text_escape(text, shorter ? shorter : remedy);
    return NULL;
}

static Error *print_finding(const TextOutput *out, const Finding *finding)
{
    style_print(out, INK_BOLD, "%-*s", NAME_WIDTH, finding->name);
    style_print(out, verdicts[finding->verdict].ink, "%-*s", VERDICT_WIDTH,
                verdicts[finding->verdict].word);
    style_paragraph(out, finding->purpose, INDENT);
    if (!finding->detail)
        return NULL;
    SCOPED(buffer_free) Buffer text = {0};
    text_escape(&text, finding->detail);
    if (finding->remedy) {
        buffer_put_text(&text, "; ");
        TRY(put_remedy(&text, finding));
    }
    style_pad(out, 0, INDENT);
    style_paragraph(out, buffer_text(&text), INDENT);
    // On a line of its own and never wrapped, to be copied.
    if (finding->command)
        style_print(out, INK_BOLD, "%*s$ %s\n", INDENT, "", finding->command);
    return buffer_check(&text);
}

static Error *print_table(const TextOutput *out, const Checkup *checkup)
{
    print_settings(out, &checkup->settings);
    VECTOR_EACH (finding, &checkup->findings)
        TRY(print_finding(out, finding));
    if (checkup->sampler)
        style_print(out, INK_PLAIN, "\n'dprof record' works, with the %s sampler.\n",
                    checkup->sampler);
    else
        style_print(out, INK_HOT, "\n'dprof record' fails here.\n");
    return NULL;
}

static void put_setting(Buffer *json, const char *key, int64_t value)
{
    if (value == SETTING_MISSING)
        json_put_literal(json, key, "null");
    else
        json_put_integer(json, key, value);
}

static void put_optional(Buffer *json, const char *key, const char *text)
{
    if (text)
        json_put_text(json, key, text);
    else
        json_put_literal(json, key, "null");
}

static Error *print_json(FILE *stream, const Checkup *checkup)
{
    const MachineSettings *settings = &checkup->settings;
    SCOPED(buffer_free) Buffer json = {0};
    buffer_put_text(&json, "{");
    put_optional(&json, "sampler", checkup->sampler);
    json_put_literal(&json, "settings", "{");
    json_put_integer(&json, "uid", settings->uid);
    put_setting(&json, "perf_event_paranoid", settings->paranoid);
    put_setting(&json, "kptr_restrict", settings->kptr_restrict);
    put_setting(&json, "ptrace_scope", settings->ptrace_scope);
    json_put_boolean(&json, "seccomp_filter", settings->has_seccomp_filter);
    put_setting(&json, "memlock_bytes", settings->memlock);
    buffer_put_text(&json, "}");
    json_put_literal(&json, "checks", "[");
    VECTOR_EACH (finding, &checkup->findings) {
        json_put_literal(&json, NULL, "{");
        json_put_text(&json, "name", finding->name);
        json_put_text(&json, "verdict", verdicts[finding->verdict].word);
        json_put_text(&json, "purpose", finding->purpose);
        put_optional(&json, "detail", finding->detail);
        put_optional(&json, "remedy", finding->remedy);
        put_optional(&json, "command", finding->command);
        buffer_put_text(&json, "}");
    }
    buffer_put_text(&json, "]}\n");
    fputs(buffer_text(&json), stream);
    return buffer_check(&json);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    const DoctorOptions *options = parsed;
    signal(SIGCHLD, SIG_DFL);
    SCOPED(checkup_free) Checkup checkup = {0};
    TRY(checkup_run(&checkup));
    *status = checkup.sampler ? 0 : STATUS_FAILURE;
    TextOutput out = output_for(stdout);
    return options->format == AS_JSON ? print_json(stdout, &checkup) : print_table(&out, &checkup);
}

static const char *const formats[] = {[AS_TABLE] = "table", [AS_JSON] = "json", NULL};

static const Option doctor_options[] = {
    {"format", 0, "FORMAT", "table (the default) or json", option_choice,
     offsetof(DoctorOptions, format), .choices = formats},
    {0},
};

const Command doctor_command = {
    .name = "doctor",
    .summary = "say what works on this machine, and what would enable the rest",
    .description = "Tries what dprof needs of this machine, as this user, and says what works and\n"
                   "what would enable the rest. It changes nothing and contacts no server.",
    .examples = "  dprof doctor\n"
                "  dprof doctor --format json",
    .groups = {{"Options", doctor_options}},
    .defaults = &(const DoctorOptions){.format = AS_TABLE},
    .options_size = sizeof(DoctorOptions),
    .run = run,
};
