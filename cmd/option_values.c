// The parsers that option tables name, by the type of the value.
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/units.h"
#include "cmd/options.h"

Error *option_flag(const Option *option, const char *text, void *field)
{
    *(bool *)field = true;
    return NULL;
}

Error *option_boolean(const Option *option, const char *text, void *field)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text ? text : "true", words[i]) == 0) {
            *(bool *)field = i % 2;
            return NULL;
        }
    }
    return error_new("'%s' is neither true nor false; use one of those", text);
}

Error *option_text(const Option *option, const char *text, void *field)
{
    if (!*text)
        return error_new("the %s is empty; give one", option->argument);
    *(const char **)field = text;
    return NULL;
}

Error *option_folder(const Option *option, const char *text, void *field)
{
    struct stat status;
    if (stat(text, &status) != 0 || !S_ISDIR(status.st_mode))
        return error_new("'%s' is not a folder; check the path", text);
    return option_text(option, text, field);
}

Error *option_folders(const Option *option, const char *text, void *field)
{
    const char *folder = NULL;
    TRY(option_folder(option, text, &folder));
    return vector_push((TextList *)field, folder);
}

Error *option_choice(const Option *option, const char *text, void *field)
{
    SCOPED(buffer_free) Buffer known = {0};
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(option->choices[i], text) == 0) {
            memcpy(field, &i, sizeof i);
            return NULL;
        }
        const char *separator = !i ? "" : option->choices[i + 1] ? ", " : " or ";
        buffer_put_format(&known, "%s%s", separator, option->choices[i]);
    }
    return error_new("'%s' is not a choice; use %s", text, buffer_text(&known));
}

Error *option_whole(const Option *option, const char *text, void *field)
{
    uint64_t value;
    TRY(units_parse_whole(text, option->lowest, option->highest, &value));
    *(uint64_t *)field = value;
    return NULL;
}

Error *option_percent(const Option *option, const char *text, void *field)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) ||
        !(percent >= 0 && percent <= (double)option->highest))
        return error_new("'%s' is not a percentage from 0 to %s", text,
                         units_count((int64_t)option->highest).text);
    *(double *)field = percent;
    return NULL;
}

Error *option_duration(const Option *option, const char *text, void *field)
{
    uint64_t ns;
    TRY(units_parse_duration(text, &ns));
    if (!ns)
        return error_new("the time is zero; write one like 30s or 500ms");
    *(uint64_t *)field = ns;
    return NULL;
}

Error *option_unhonoured(const Option *option, const char *text, void *field)
{
    bool value;
    return option->usual ? option_boolean(option, text, &value) : NULL;
}

Error *options_split(const Option *option, const char *list, void *field, OptionParser *parse)
{
    AUTO_FREE char *copy = NULL;
    TRY(memory_format(&copy, "%s", list));
    for (char *rest = copy; rest;)
        TRY(parse(option, strsep(&rest, ","), field));
    return NULL;
}
