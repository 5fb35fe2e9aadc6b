#include "capture/excerpts.h"

#include <errno.h>

#include "base/file.h"
#include "base/units.h"

// A smaller difference between the clocks may come from being preempted while reading them.
static const uint64_t LEAST_STEP = 100 * NS_PER_MS;

CutTime cut_time_of(uint64_t monotonic)
{
    return (CutTime){monotonic, clock_unix_time_of(monotonic)};
}

// One trace that cannot be written does not stop the others.
static void note_failure(Excerpt *excerpt, Error *error)
{
    if (error)
        excerpt->failure = error_code(error) ? error_code(error) : EIO;
    error_free(error);
}

static Error *take_bytes(void *context, Bytes bytes, bool starts_segment)
{
    const Excerpts *excerpts = context;
    VECTOR_EACH (entry, &excerpts->all) {
        Excerpt *excerpt = *entry;
        ExcerptState state = excerpt->state == EXCERPT_ENDS ? EXCERPT_OPEN : excerpt->state;
        if (state == excerpts->fed && !excerpt->failure)
            note_failure(excerpt, file_write_all(excerpt->fd, bytes));
    }
    return NULL;
}

void excerpts_start(Excerpts *excerpts, Sink *sink)
{
    excerpts->fed = EXCERPT_OPEN;
    sink->output = (TraceOutput){take_bytes, excerpts, UINT64_MAX};
    sink->recap.is_on = sink->segments_start_afresh = sink->spares_memory = true;
}

void excerpts_free(Excerpts *excerpts)
{
    vector_free(&excerpts->all);
}

Error *excerpts_add(Excerpts *excerpts, Excerpt *excerpt)
{
    return vector_push(&excerpts->all, excerpt);
}

void excerpts_remove(Excerpts *excerpts, const Excerpt *excerpt)
{
    for (size_t i = excerpts->all.count; i-- > 0;)
        if (excerpts->all.items[i] == excerpt)
            excerpts->all.items[i] = excerpts->all.items[--excerpts->all.count];
}

bool excerpts_have(const Excerpts *excerpts, ExcerptState state)
{
    VECTOR_EACH (entry, &excerpts->all)
        if ((*entry)->state == state)
            return true;
    return false;
}

void excerpts_begin(Excerpts *excerpts, CutTime time)
{
    VECTOR_EACH (entry, &excerpts->all) {
        if ((*entry)->state != EXCERPT_BEGINS)
            continue;
        (*entry)->state = EXCERPT_OPEN;
        (*entry)->start_time = time.monotonic;
        (*entry)->start_unix_ns = time.unix_ns;
    }
}

// It is the next one's start, unless the clock was set or the machine slept meanwhile: readers take
// the difference for the length.
static uint64_t find_end(const Excerpt *excerpt, CutTime time)
{
    uint64_t steady =
        excerpt->start_unix_ns + LARGER(time.monotonic, excerpt->start_time) - excerpt->start_time;
    uint64_t step = LARGER(steady, time.unix_ns) - SMALLER(steady, time.unix_ns);
    return step > LEAST_STEP ? steady : LARGER(time.unix_ns, excerpt->start_unix_ns);
}

void excerpts_end(Excerpts *excerpts, ExcerptState state, const TraceEnd *end, CutTime time)
{
    VECTOR_EACH (entry, &excerpts->all) {
        Excerpt *excerpt = *entry;
        if (excerpt->state != state)
            continue;
        if (end && !excerpt->failure)
            note_failure(excerpt, trace_append_end(excerpt->fd, end));
        if (state == EXCERPT_OF_HEAP)
            excerpt->start_unix_ns = time.unix_ns;
        excerpt->end_unix_ns = state == EXCERPT_OF_HEAP ? time.unix_ns : find_end(excerpt, time);
        excerpt->state = EXCERPT_DONE;
    }
}
