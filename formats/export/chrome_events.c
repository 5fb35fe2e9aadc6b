#include "formats/export/chrome_events.h"

#include <inttypes.h>

#include "base/json.h"

// Above any id that Linux gives, and it leaves the real one readable.
enum { SECOND_ROW_OFFSET = 10000000 };

void chrome_events_free(ChromeEvents *events)
{
    buffer_free(&events->out);
    table_free(&events->tracks);
    strings_free(&events->names);
    vector_free(&events->name_of_function);
}

static void begin(ChromeEvents *events, char phase, TaskIds ids, uint64_t time)
{
    Buffer *out = &events->out;
    buffer_put_text(out, events->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    events->has_events = true;
    buffer_put(out, &phase, 1);
    buffer_put_text(out, "\",\"pid\":");
    buffer_put_decimal(out, ids.pid);
    buffer_put_text(out, ",\"tid\":");
    buffer_put_decimal(out, ids.tid);
    buffer_put_text(out, ",\"ts\":");
    buffer_put_decimal(out, time / NS_PER_US);
    char fraction[] = {'.', (char)('0' + time / 100 % 10), (char)('0' + time / 10 % 10),
                       (char)('0' + time % 10)};
    buffer_put(out, fraction, sizeof fraction);
}

static Error *put_function(ChromeEvents *events, uint32_t function)
{
    if (function >= events->name_of_function.count)
        TRY(vector_resize(&events->name_of_function, function + 1));
    StringId *name = &events->name_of_function.items[function];
    if (!*name) {
        SCOPED(buffer_free) Buffer quoted = {0};
        json_put_string(&quoted, profile_label(events->profile, function));
        TRY(strings_add(&events->names, buffer_text(&quoted), name));
        TRY(buffer_check(&quoted));
    }
    buffer_put_text(&events->out, ",\"name\":");
    buffer_put_text(&events->out, strings_get(&events->names, *name));
    return NULL;
}

static const Process *process_of(const Profile *profile, ChromeRow row)
{
    return &profile->processes.items[profile->threads.items[row.thread].process];
}

Error *chrome_begin_on_row(ChromeEvents *events, char phase, ChromeRow row, uint64_t time,
                           uint32_t function)
{
    TaskIds ids = export_ids_of(events->profile, row.thread);
    ids.tid += row.is_second ? SECOND_ROW_OFFSET : 0;
    ChromeTrack *track;
    TRY(table_put(&events->tracks, &ids, &track));
    if (phase != 'E')
        track->row = row;
    begin(events, phase, ids, time);
    return put_function(events, function);
}

void chrome_begin_on_process(ChromeEvents *events, char phase, uint64_t pid, uint64_t time,
                             const char *name)
{
    begin(events, phase, (TaskIds){pid, pid}, time);
    chrome_put_text(events, ",", "name", name);
}

void chrome_put_text(ChromeEvents *events, const char *before, const char *name, const char *text)
{
    buffer_put_text(&events->out, before);
    buffer_put_text(&events->out, "\"");
    buffer_put_text(&events->out, name);
    buffer_put_text(&events->out, "\":");
    json_put_string(&events->out, text);
}

Error *chrome_end(ChromeEvents *events)
{
    buffer_put_text(&events->out, "}");
    return export_emit(events->stream, &events->out);
}

static Error *write_name(ChromeEvents *events, TaskIds ids, const char *kind, const char *name)
{
    if (!*name)
        return NULL;
    begin(events, 'M', ids, 0);
    chrome_put_text(events, ",", "name", kind);
    chrome_put_text(events, ",\"args\":{", "name", name);
    buffer_put_text(&events->out, "}");
    return chrome_end(events);
}

Error *chrome_write_names(ChromeEvents *events, const char *second_label)
{
    const Profile *profile = events->profile;
    typedef struct {
        uint64_t pid;
        StringId name;
    } NamedProcess;
    AUTO_TABLE TABLE(NamedProcess) processes = {0};
    VECTOR_EACH (track, &events->tracks) {
        const char *own = profile_text(profile, profile->threads.items[track->row.thread].name);
        AUTO_FREE char *name = NULL;
        TRY(memory_format(&name, track->row.is_second ? "%s (%s)" : "%s", own, second_label));
        TRY(write_name(events, track->ids, "thread_name", name));
        NamedProcess *process;
        TRY(table_put(&processes, &track->ids.pid, &process));
        process->name = process_of(profile, track->row)->name;
    }
    VECTOR_EACH (process, &processes)
        TRY(write_name(events, (TaskIds){process->pid, process->pid}, "process_name",
                       profile_text(profile, process->name)));
    return NULL;
}
