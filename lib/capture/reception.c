#include "capture/reception.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/runtime_file.h"

Error *reception_prepare(Reception *reception, const char *name, bool preloads)
{
    *reception = (Reception){meeting_make_name(), .runtime_fd = -1};
    if (name)
        snprintf(reception->name.text, sizeof reception->name.text, "%s", name);
    Error *error = runtime_file_find(&reception->runtime_path);
    if (error || !preloads)
        return preloads ? error : error_tolerate(error);
    TRY(runtime_file_preload_setting(reception->runtime_path, &reception->settings[0]));
    return memory_format(&reception->settings[1], MEETING_VARIABLE "=%s", reception->name.text);
}

Error *reception_open(Reception *reception, Guests *guests, const SharedMemoryPlan *plan)
{
    if (reception->runtime_path) {
        reception->runtime_fd = open(reception->runtime_path, O_RDONLY | O_CLOEXEC);
        shared_memory_place_descriptor(&reception->runtime_fd, MEETING_RUNTIME_FD);
    }
    // Without the socket, the runtime still has its way through /proc.
    TRY(error_tolerate(meeting_open(&reception->meeting, reception->name.text)));
    return guests_open(guests, reception->name.text, plan);
}

void reception_close(Reception *reception)
{
    meeting_close(&reception->meeting);
    file_close(&reception->runtime_fd);
    free(TAKE(reception->runtime_path));
    for (size_t i = 0; i < COUNT_OF(reception->settings); i++)
        free(TAKE(reception->settings[i]));
}

static bool is_recorded(const Guests *guests, uint32_t id)
{
    const Space *space = &guests->sink->space;
    return table_find(&space->processes, &id) || table_find(&space->threads, &id);
}

static Error *answer_snapshot(const Reception *reception, Guests *guests, const Visitor *visitor,
                              const char *trace_path)
{
    uint32_t pid = visitor->request.pid;
    if ((visitor->peer.uid && visitor->peer.uid != geteuid()) ||
        (pid != (uint32_t)getpid() && !is_recorded(guests, pid)))
        return NULL;
    MeetingAnswer answer = {.has_heap = guests->heap.interval != 0};
    memcpy(answer.label, visitor->request.label, sizeof answer.label);
    TRY(guests_snapshot(guests, (TaskMoment){pid, pid, guests->limit}, answer.label));
    Error *failure = reception->save ? reception->save(reception->save_context) : NULL;
    if (failure)
        snprintf(answer.failure, sizeof answer.failure, "%s", error_message(failure));
    TRY(error_tolerate(failure));
    // The visitor may be in another folder.
    char room[PATH_MAX];
    const char *absolute = trace_path ? realpath(trace_path, room) : NULL;
    snprintf(answer.trace_path, sizeof answer.trace_path, "%s", absolute ? absolute : "");
    meeting_answer(visitor, &answer);
    return NULL;
}

Error *reception_answer(Reception *reception, Guests *guests, const char *trace_path)
{
    VECTOR_EACH (visitor, &reception->meeting.visitors) {
        if (!visitor->has_asked)
            continue;
        if (reception->handler && visitor->request.kind != MEETING_JOIN)
            TRY(reception->handler(reception->handler_context, visitor));
        else if (visitor->request.kind == MEETING_SNAPSHOT)
            TRY(answer_snapshot(reception, guests, visitor, trace_path));
        else if (visitor->request.kind == MEETING_JOIN && guests->memory.session &&
                 !reception->admits_nobody && is_recorded(guests, (uint32_t)visitor->peer.pid))
            meeting_give_descriptor(visitor, guests->memory.fd);
    }
    meeting_dismiss(&reception->meeting);
    return NULL;
}
