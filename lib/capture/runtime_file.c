#include "capture/runtime_file.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "abi/meeting.h"
#include "base/memory.h"

Error *runtime_file_find(char **path)
{
    static const char *const places[] = {".", "../lib"};
    char folder[PATH_MAX], found[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return error_new("cannot tell where dprof is, to find " RUNTIME_FILE_NAME "; mount /proc");
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *place = NULL;
        TRY(memory_format(&place, "%s/%s/" RUNTIME_FILE_NAME, folder, places[i]));
        if (access(place, R_OK) == 0 && realpath(place, found))
            return memory_format(path, "%s", found);
    }
    return error_new(RUNTIME_FILE_NAME " is neither in %s nor in %s/../lib; copy it there, or use "
                                       "'make install'",
                     folder, folder);
}

Error *runtime_file_preload_setting(const char *path, char **setting)
{
    const char *others = getenv("LD_PRELOAD"), *separator = others && *others ? ":" : "";
    // The loader has no way to quote these.
    if (strpbrk(path, " :$"))
        return memory_format(setting, "LD_PRELOAD=/proc/%d/fd/%d%s%s", getpid(), MEETING_RUNTIME_FD,
                             separator, others ? others : "");
    return memory_format(setting, "LD_PRELOAD=%s%s%s", path, separator, others ? others : "");
}
