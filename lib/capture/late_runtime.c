#include "capture/late_runtime.h"

#include "abi/meeting.h"
#include "space/proc.h"

static Error *note_runtime(void *is_loaded, const MappingEvent *event)
{
    *(bool *)is_loaded |= strstr(event->path, "/" RUNTIME_FILE_NAME) != NULL;
    return NULL;
}

Error *late_runtime_explain(uint32_t pid, bool wants_calls)
{
    if (wants_calls)
        return error_new("--calls cannot start in a running process, since code is patched only "
                         "before its threads run; restart it under 'dprof record --calls', or "
                         "sample it with -p alone");
    bool is_loaded = false;
    TRY(error_tolerate(proc_read_mappings(pid, note_runtime, &is_loaded)));
    if (is_loaded)
        return error_new("process %u has " RUNTIME_FILE_NAME ", but that joins a recording only as "
                         "the program starts; restart it under 'dprof record --heap', and then "
                         "'dprof snapshot PID' marks a moment",
                         pid);
    return error_new("--heap needs " RUNTIME_FILE_NAME ", which process %u has not loaded; restart "
                     "it under 'dprof record --heap', or see where it grows with -e page-faults",
                     pid);
}
