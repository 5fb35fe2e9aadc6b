#include "formats/text/replay_crash.h"

#include <inttypes.h>
#include <signal.h>

#include "profile/call_text.h"

enum { MOST_STACKS = 8 };

typedef VECTOR(const LastStack *) Stacks;

static int latest_first(const void *left, const void *right)
{
    const LastStack *a = *(const LastStack *const *)left, *b = *(const LastStack *const *)right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->thread, b->thread);
}

// The command's process is the first. It keeps its id through an exec.
static Error *collect_stacks(const Profile *profile, const Sequence *sequence, Stacks *stacks)
{
    const Process *processes = profile->processes.items;
    for (uint32_t lane = 0; lane < profile->events->lane_count; lane++) {
        const LastStack *stack = sequence_last_stack(sequence, lane);
        if (stack->depth &&
            processes[profile->threads.items[stack->thread].process].key.id == processes->key.id)
            TRY(vector_push(stacks, stack));
    }
    vector_sort(stacks, latest_first);
    return NULL;
}

static void write_stack(const TextOutput *out, const Profile *profile, const LastStack *stack)
{
    const Thread *thread = &profile->threads.items[stack->thread];
    fprintf(out->stream, "\nThe stack of thread %" PRIu64 " (", thread->key.id);
    style_name(out, INK_PLAIN, profile_text(profile, thread->name), 0);
    fputs("), innermost first:\n", out->stream);
    for (size_t i = 0; i < stack->functions.count; i++) {
        style_print(out, INK_FAINT, "  #%-3zu", i);
        style_function(out, profile, stack->functions.items[i], false, 0);
        fputc('\n', out->stream);
    }
    if (stack->depth > stack->functions.count)
        style_print(out, INK_FAINT, "  and %s more\n",
                    units_count((int64_t)(stack->depth - stack->functions.count)).text);
}

Error *replay_write_crash(const TextOutput *out, const Profile *profile, const Sequence *sequence)
{
    const Recording *recording = &profile->recording;
    int number = recording_signal(recording);
    uint64_t to = profile->events->range.to;
    if (!number || !sigabbrev_np(number) || (to && to < recording->duration_ns))
        return NULL;
    fputc('\n', out->stream);
    style_print(out, INK_HOT, "The command died of SIG%s (%s).", sigabbrev_np(number),
                sigdescr_np(number));
    fputc('\n', out->stream);
    AUTO_VECTOR Stacks stacks = {0};
    TRY(collect_stacks(profile, sequence, &stacks));
    if (stacks.count > 1)
        fprintf(out->stream,
                "%s threads were inside calls; the trace does not tell which got it.\n",
                units_count((int64_t)stacks.count).text);
    for (size_t i = 0; i < SMALLER(stacks.count, MOST_STACKS); i++)
        write_stack(out, profile, stacks.items[i]);
    if (stacks.count > MOST_STACKS)
        fputs("\nThe others' calls are marked as unfinished above.\n", out->stream);
    return NULL;
}
