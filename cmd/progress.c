#include "cmd/progress.h"

#include "cmd/output.h"

static const uint64_t NOTICEABLE = 300 * NS_PER_MS, PAUSE = 100 * NS_PER_MS;

void progress_show(void *context, const char *activity, double percent)
{
    Progress *progress = context;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!progress->started)
        progress->started = now;
    if ((!progress->is_eager && now - progress->started < NOTICEABLE) ||
        (percent >= 0 && now - progress->last_shown < PAUSE))
        return;
    progress->last_shown = now;
    TextOutput out = output_for(stderr);
    if (!out.width)
        return;
    char text[256];
    snprintf(text, sizeof text, percent < 0 ? "dprof: %s" : "dprof: %s, %.0f%%", activity, percent);
    fputs("\r\033[K", stderr);
    style_name(&out, INK_FAINT, text, LARGER(out.width, 2) - 1);
    progress->is_shown = true;
}

void progress_end(Progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
