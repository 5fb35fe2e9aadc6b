#include "object/package.h"

#include <glob.h>

#include "base/file.h"

// With /usr merged, dpkg may still list a file under /lib or /bin.
static bool lists_path(const char *list, const char *path)
{
    const char *tail = strncmp(path, "/usr/", 5) == 0 ? path + strlen("/usr") : path;
    for (const char *at = list; (at = strstr(at, tail)); at++) {
        const char *start = at - list >= 4 && strncmp(at - 4, "/usr", 4) == 0 ? at - 4 : at;
        if (start > list && start[-1] == '\n' && at[strlen(tail)] == '\n')
            return true;
    }
    return false;
}

Error *package_with_debug_file(const char *path, char **name)
{
    SCOPED(globfree) glob_t lists = {0};
    if (glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists) != 0)
        return NULL;
    SCOPED(buffer_free) Buffer contents = {0};
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        buffer_clear(&contents);
        TRY(error_tolerate(file_read_all(lists.gl_pathv[i], &contents)));
        if (!lists_path(buffer_text(&contents), path))
            continue;
        const char *package = path_base_name(lists.gl_pathv[i]);
        int length = (int)SMALLER(strcspn(package, ":"), strlen(package) - strlen(".list"));
        bool is_libc = length == 5 && strncmp(package, "libc6", 5) == 0;
        return memory_format(name, "%.*s-%s", length, package, is_libc ? "dbg" : "dbgsym");
    }
    return NULL;
}
