#include "cmd/agent/setup.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/settings.h"

#define FILE_VARIABLE "DD_PROFILING_NATIVE_CONFIG"
#define USUAL_FILE "./ddprof.toml"

const Option setup_options[] = {
    {"config", 0, "FILE",
     "read options from this TOML file (default: " USUAL_FILE ", if it exists)", option_text,
     offsetof(SetupOptions, file), .variable = FILE_VARIABLE},
    {"show-config", 0, NULL, "print the settings and where each came from", option_flag,
     offsetof(SetupOptions, shows_config), .variable = "DD_PROFILING_SHOW_CONFIG"},
    {"dry-run", 0, NULL, "print the settings; record and send nothing", option_flag,
     offsetof(SetupOptions, only_shows)},
    {0},
};

// Whoever can write the file can have the key and the profiles sent to them.
static Error *read_file(const SetupOptions *setup, ParsedLine *line)
{
    const char *named = getenv(FILE_VARIABLE);
    if (setup->file)
        return settings_read_file(line, setup->file, FILE_BY_FLAG);
    if (named && *named)
        return settings_complain(line, FILE_VARIABLE,
                                 settings_read_file(line, named, FILE_BY_VARIABLE));
    if (access(USUAL_FILE, F_OK) != 0)
        return NULL;
    return settings_complain(line, USUAL_FILE,
                             settings_read_file(line, USUAL_FILE, FILE_BY_DEFAULT));
}

Error *setup_complete(SetupOptions *setup, ParsedLine *line)
{
    setup->line = line;
    TRY(read_file(setup, line));
    TRY(settings_read_variables(line));
    TRY(settings_list_unhonoured(line));
    log_failure(LEVEL_ERROR, log_open(&setup->log));
    VECTOR_EACH (complaint, &line->complaints)
        log_message(LEVEL_WARNING, "%s", *complaint);
    return NULL;
}

void setup_show(const SetupOptions *setup, const char *outcome)
{
    SCOPED(buffer_free) Buffer text = {0};
    buffer_put_text(&text, "Settings:\n");
    settings_describe(setup->line, &text);
    buffer_put_text(&text, "In effect:\n");
    for (size_t size; *outcome; outcome += size + (outcome[size] == '\n')) {
        size = strcspn(outcome, "\n");
        SCOPED(buffer_free) Buffer row = {0}, masked = {0};
        buffer_put(&row, outcome, size);
        secrets_mask(&masked, buffer_text(&row));
        buffer_put_text(&text, "  ");
        text_escape(&text, buffer_text(&masked));
        buffer_put_text(&text, "\n");
    }
    if (setup->only_shows) {
        fputs(buffer_text(&text), stdout);
        fflush(stdout);
    } else {
        fputs(buffer_text(&text), stderr); // stdout is the service's
    }
}
