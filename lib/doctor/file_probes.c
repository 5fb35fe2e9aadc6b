#include <dlfcn.h>
#include <limits.h>
#include <sys/auxv.h>

#include "base/file.h"
#include "base/memory.h"
#include "capture/runtime_file.h"
#include "disasm/disasm.h"
#include "doctor/probes.h"
#include "net/client.h"
#include "net/server.h"
#include "object/cache.h"
#include "object/fetch.h"
#include "object/resolve.h"

// It has no fetcher, so no server is asked.
static const ObjectSearch local_search = {.names_packages = true};

static Error *open_object(const char *path, Object **object)
{
    int fd;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    return object_from_fd(fd, path, &local_search, object);
}

Error *probe_runtime(const MachineSettings *settings, Finding *finding)
{
    AUTO_FREE char *path = NULL;
    TRY(runtime_file_find(&path));
    SCOPED(object_release) Object *object = NULL;
    TRY(error_tolerate(open_object(path, &object)));
    if (!object)
        return error_new("%s is damaged; rebuild or reinstall it", path);
    finding->detail = TAKE(path);
    return NULL;
}

Error *probe_capstone(const MachineSettings *settings, Finding *finding)
{
    SCOPED(disassembler_release) Disassembler *disassembler = NULL;
    return disassembler_open(SYNTAX_ATT, &disassembler);
}

Error *probe_curl(const MachineSettings *settings, Finding *finding)
{
    return http_check_library();
}

Error *probe_microhttpd(const MachineSettings *settings, Finding *finding)
{
    return server_check_library();
}

Error *probe_debuginfod(const MachineSettings *settings, Finding *finding)
{
    TRY(fetcher_check_library());
    SCOPED(fetcher_release) Fetcher *fetcher = NULL;
    TRY(fetcher_create(&fetcher));
    // The URLs may hold a password.
    return memory_format(&finding->detail, "DEBUGINFOD_URLS %s",
                         fetcher ? "is set, but no server was asked" : "names no server");
}

Error *probe_cache(const MachineSettings *settings, Finding *finding)
{
    return cache_check(&finding->detail);
}

// Nearly every profile passes through the C library, so it stands for the system's packages.
Error *probe_debug_files(const MachineSettings *settings, Finding *finding)
{
    Dl_info library;
    void *function = dlsym(RTLD_NEXT, "getppid");
    char path[PATH_MAX];
    finding->verdict = FOUND_UNTESTED;
    // The kernel has loaded no interpreter where the tarball's own loader was run as the program.
    if (!getauxval(AT_BASE) || !function || !dladdr(function, &library) ||
        !realpath(library.dli_fname, path))
        return error_new("this dprof does not load the system's C library");
    SCOPED(object_release) Object *object = NULL;
    TRY(open_object(path, &object));
    AUTO_VECTOR Addresses addresses = {0};
    TRY(vector_push(&addresses, (uint64_t)((char *)function - (char *)library.dli_fbase)));
    SCOPED(names_free) Names names = {0};
    TRY(object_resolve(object, &addresses, true, &names));
    finding->verdict = FOUND_YES;
    StringId trouble = names.warning ? names.warning : names.advice;
    if (trouble)
        return error_new("%s: %s", path, strings_get(&names.strings, trouble));
    return memory_format(&finding->detail, "%s", strings_get(&names.strings, names.debug_file));
}
