#include "runtime/environment.h"

#include <unistd.h>

#include "runtime/system.h"

size_t environment_count(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    return count;
}

// Not strncmp, which a sanitizer that is still starting up may have taken over.
const char *environment_value(const char *entry, const char *name)
{
    for (; *name && *name == *entry; name++)
        entry++;
    return !*name && *entry == '=' ? entry + 1 : NULL;
}

char **environment_find(const char *name)
{
    for (char **at = environ; at && *at; at++)
        if (environment_value(*at, name))
            return at;
    return NULL;
}

const char *environment_get(const char *name)
{
    char **at = environment_find(name);
    const char *value = at ? environment_value(*at, name) : NULL;
    return value && *value ? value : NULL;
}

void environment_put(const char *name, char *entry)
{
    char **at = environment_find(name);
    if (at) {
        *at = entry;
        return;
    }
    size_t count = environment_count();
    char **longer = system_allocate((count + 2) * sizeof *longer);
    if (!longer)
        return;
    for (size_t i = 0; i < count; i++)
        longer[i] = environ[i];
    longer[count] = entry;
    environ = longer;
}
