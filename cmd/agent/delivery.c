#include "cmd/agent/delivery.h"

#include <unistd.h>

#include "base/file.h"
#include "cmd/agent/debug_pprof.h"
#include "replay/replay.h"

static Surroundings surroundings_of(const AgentConfig *config)
{
    const Container *container = &config->container;
    long cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
    return (Surroundings){(uint64_t)LARGER(cpu_count, 0), *container->id ? container->id : NULL,
                          config->record.command ? getenv("DD_EXTERNAL_ENV") : NULL,
                          container->cgroup_inode};
}

// An upload has the note as a comment, which neither Datadog nor Pyroscope need show.
static void tell_of_unsampled_time(const Profile *profile, Outbox *outbox)
{
    StringId note = profile->recording.unsampled_note;
    if (!note)
        return;
    bool has_told = atomic_exchange(&outbox->has_told_of_unsampled_time, true);
    log_message(has_told ? LEVEL_INFO : LEVEL_WARNING, "in an upload, %s",
                profile_text(profile, note));
}

static Error *encode_window(const AgentConfig *config, Outbox *outbox, const Window *window)
{
    SCOPED(profile_free) Profile profile = {0};
    TRY(profile_init(&profile));
    TRY(replay_trace(file_path_of(window->fd).text, &(ReplayOptions){.with_lines = true},
                     &profile));
    Upload upload = {.profile = &profile,
                     .start_unix_ns = window->start_unix_ns,
                     .end_unix_ns = window->end_unix_ns,
                     .sequence = window->sequence,
                     .without_cpu = !config->with_cpu,
                     .without_allocations = !config->with_allocations,
                     .without_live_heap = !config->with_live_heap,
                     .surroundings = surroundings_of(config)};
    if (config->pprof_prefix)
        log_failure(LEVEL_ERROR, debug_pprof_write(config->pprof_prefix, &upload));
    if (outbox && config->with_cpu)
        tell_of_unsampled_time(&profile, outbox);
    outbox_put(outbox, &upload);
    return NULL;
}

void delivery_run(const AgentConfig *config, const Folder *folder, Outbox *outbox,
                  const Window *window)
{
    object_survive_truncation();
    AUTO_CLOSE int kept = -1;
    if (folder->options->path)
        log_failure(LEVEL_ERROR, folder_keep(folder, window, &kept));
    Window named = *window;
    named.fd = kept < 0 ? window->fd : kept;
    if (outbox || config->pprof_prefix)
        log_failure(LEVEL_ERROR, error_wrap(encode_window(config, outbox, &named),
                                            "a window is not uploaded, because it cannot be read"));
}
