// Linked only into the tarball's dprof, whose libraries cannot count on the system's data and
// plug-ins. The linker's --wrap sends two functions here. Whatever is set in the environment
// for a call is gone again after it, so no target inherits it.

#include <iconv.h>
#include <limits.h>
#include <locale.h>
#include <nss.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cmd/bundle/held_variables.h"

#define WRAPPER(result, name, parameters)                   \
    result real_##name parameters __asm__("__real_" #name); \
    result wrap_##name parameters __asm__("__wrap_" #name); \
    result wrap_##name parameters

// The launcher names this program by its whole path.
static char *folder;

typedef struct {
    const char *name;
    char *earlier; // the whole entry, or NULL
} Setting;

static Setting point_at(const char *name, const char *subfolder)
{
    char *value = getenv(name), path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, subfolder);
    setenv(name, path, 1);
    return (Setting){name, value ? value - strlen(name) - 1 : NULL};
}

static void put_back(const Setting *setting)
{
    if (setting->earlier)
        putenv(setting->earlier);
    else
        unsetenv(setting->name);
}

// glibc reads the list of converters only once.
static void list_converters(void)
{
    SCOPED(put_back) Setting setting = point_at("GCONV_PATH", "gconv");
    iconv_t converter = iconv_open("UTF-8", "ASCII");
    if ((intptr_t)converter != -1)
        iconv_close(converter);
}

__attribute__((constructor)) static void settle_in(int argc, char **argv)
{
    folder = strndup(argv[0], (size_t)(strrchr(argv[0], '/') - argv[0]));
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, HELD_PREFIX, strlen(HELD_PREFIX)) == 0)
            *entry += strlen(HELD_PREFIX);
    list_converters();
    // The system's other sources are plug-ins that fit only its own glibc.
    static const char *const databases[] = {"passwd", "group", "initgroups", "services"};
    for (size_t i = 0; i < COUNT_OF(databases); i++)
        __nss_configure_lookup(databases[i], "files");
    __nss_configure_lookup("hosts", "files dns");
}

static bool asks_for_utf8(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return strcasestr(value, "UTF-8") || strcasestr(value, "UTF8");
    }
    return false;
}

WRAPPER(char *, setlocale, (int category, const char *name))
{
    if (!name || *name || !asks_for_utf8())
        return real_setlocale(category, name);
    SCOPED(put_back) Setting setting = point_at("LOCPATH", "locale");
    return real_setlocale(category, "C.utf8");
}

WRAPPER(void *, newterm, (const char *type, FILE *display, FILE *keyboard))
{
    void *terminal = real_newterm(type, display, keyboard);
    if (terminal)
        return terminal;
    SCOPED(put_back) Setting setting = point_at("TERMINFO", "terminfo");
    return real_newterm(type, display, keyboard);
}
