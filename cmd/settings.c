#include "cmd/settings.h"

#include <unistd.h>

#include "base/place.h"
#include "base/text.h"
#include "base/toml.h"

enum { LARGEST_FILE = 1 << 20 };

Setting *settings_find(const ParsedLine *line, const char *name)
{
    VECTOR_EACH (setting, &line->settings)
        if (option_has_name(setting->option, name, strlen(name)))
            return setting;
    return NULL;
}

static Error *add_complaint(ParsedLine *line, Buffer *text)
{
    TRY(buffer_check(text));
    const char *kept = arena_copy(&line->texts, text->bytes.items, buffer_size(text));
    return kept ? vector_push(&line->complaints, kept) : error_no_memory();
}

Error *settings_complain(ParsedLine *line, const char *subject, Error *error)
{
    if (!error)
        return NULL;
    SCOPED(buffer_free) Buffer text = {0};
    buffer_put_format(&text, "%s is ignored: %s", subject, error_message(error));
    error_free(error);
    return add_complaint(line, &text);
}

static Error *apply_entry(ParsedLine *line, const TomlEntry *entry)
{
    Setting *setting = settings_find(line, entry->key);
    if (!setting || strcmp(entry->key, "config") == 0)
        return error_new("there is no such setting; the keys are the long options' names");
    return setting->origin == FROM_FLAG ? NULL
                                        : options_apply(line, setting, entry->value, FROM_FILE);
}

static Error *check_trust(const char *path, const struct stat *status)
{
    SCOPED(place_close) Place place = NO_PLACE;
    return error_advise(file_is_trusted(status) ? place_find(&place, path)
                                                : error_new("another user can write to it"),
                        "name it with --config if you trust it");
}

Error *settings_read_file(ParsedLine *line, const char *path, FileChoice choice)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    if (choice == FILE_BY_DEFAULT)
        TRY(check_trust(path, &status));
    if (status.st_size > LARGEST_FILE)
        return error_new("%s is too large for a configuration file; check the path", path);
    SCOPED(buffer_free) Buffer contents = {0};
    SCOPED(toml_free) Toml toml = {0};
    TRY(file_read_rest(fd, path, &contents));
    TRY(error_wrap(toml_parse(&toml, buffer_bytes(&contents)), "%s", path));
    VECTOR_EACH (entry, &toml.entries) {
        AUTO_FREE char *subject = NULL;
        TRY(memory_format(&subject, "%s in %s", entry->key, path));
        Error *error = apply_entry(line, entry);
        TRY(choice == FILE_BY_FLAG ? error_wrap(error, "%s", subject)
                                   : settings_complain(line, subject, error));
    }
    return NULL;
}

// Overwrites it too, since /proc/PID/environ goes on showing what unsetenv removed.
static Error *withdraw_secret(const Option *option, char *text)
{
    TextSpan secret = options_find_secret(option, text);
    if (!secret.size)
        return NULL;
    TRY(secrets_add(text + secret.start, secret.size));
    memset(text + secret.start, '*', secret.size);
    unsetenv(option->variable);
    return NULL;
}

Error *settings_read_variables(ParsedLine *line)
{
    VECTOR_EACH (setting, &line->settings) {
        const Option *option = setting->option;
        char *text = option->variable ? getenv(option->variable) : NULL;
        if (text && *text && setting->origin == FROM_DEFAULT)
            TRY(settings_complain(line, option->variable,
                                  options_apply(line, setting, text, FROM_VARIABLE)));
        if (text)
            TRY(withdraw_secret(option, text));
        if (option->usual && setting->origin == FROM_DEFAULT)
            TRY(options_apply(line, setting, option->usual, FROM_DEFAULT));
    }
    return NULL;
}

static bool truth_of(const Option *option, const char *text)
{
    bool value = true;
    error_free(option_boolean(option, text, &value));
    return value;
}

static bool is_unhonoured(const Setting *setting)
{
    const Option *option = setting->option;
    if (option->parse != option_unhonoured || !setting->texts.count)
        return false;
    return !option->usual ||
           truth_of(option, *vector_last(&setting->texts)) != truth_of(option, option->usual);
}

Error *settings_list_unhonoured(ParsedLine *line)
{
    VECTOR_EACH (setting, &line->settings) {
        if (!is_unhonoured(setting))
            continue;
        const Option *option = setting->option;
        bool by_variable = setting->origin == FROM_VARIABLE;
        SCOPED(buffer_free) Buffer text = {0};
        buffer_put_format(&text, "%s%s is not honoured: %s", by_variable ? "" : "--",
                          by_variable ? option->variable : option->name, option->help);
        TRY(add_complaint(line, &text));
    }
    return NULL;
}

static void describe_value(const Option *option, const char *text, Buffer *out)
{
    TextSpan secret = options_find_secret(option, text);
    SCOPED(buffer_free) Buffer masked = {0};
    if (secret.size)
        buffer_put_format(&masked, "%.*s" SECRET_MASK "%s", (int)secret.start, text,
                          text + secret.start + secret.size);
    else
        secrets_mask(&masked, text ? text : "true");
    text_escape(out, buffer_text(&masked));
}

void settings_describe(const ParsedLine *line, Buffer *out)
{
    static const char *const origins[] = {
        [FROM_DEFAULT] = "default", [FROM_FILE] = "file", [FROM_FLAG] = "flag"};
    VECTOR_EACH (setting, &line->settings) {
        const Option *option = setting->option;
        if (option->parse == option_unhonoured && setting->origin == FROM_DEFAULT)
            continue;
        VECTOR_EACH (text, &setting->texts) {
            buffer_put_format(out, "  %s: ", option->name);
            describe_value(option, *text, out);
            buffer_put_format(out, " (%s%s)\n",
                              setting->origin == FROM_VARIABLE ? option->variable
                                                               : origins[setting->origin],
                              is_unhonoured(setting) ? ", not honoured" : "");
        }
    }
}
