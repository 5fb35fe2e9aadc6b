#include "cmd/agent/delivery.h"

#include "base/file.h"
#include "replay/replay.h"

static Error *put_in_spool(const AgentConfig *config, Outbox *outbox, const Window *window)
{
    SCOPED(profile_free) Profile profile = {0};
    TRY(profile_init(&profile));
    TRY(replay_trace(window_path(window).text, &(ReplayOptions){.with_lines = true}, &profile));
    outbox_put(outbox, &(Upload){.profile = &profile,
                                 .start_unix_ns = window->start_unix_ns,
                                 .end_unix_ns = window->end_unix_ns,
                                 .sequence = window->sequence,
                                 .without_cpu = !config->with_cpu,
                                 .without_allocations = !config->with_allocations,
                                 .without_live_heap = !config->with_live_heap,
                                 .is_from_here = config->record.command != NULL});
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
    Error *error = outbox ? put_in_spool(config, outbox, &named) : NULL;
    if (error)
        outbox_count_dropped(outbox, 1, error_wrap(error, "its window cannot be read"));
}
