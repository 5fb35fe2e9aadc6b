#include "profile/slowest.h"

enum { EVENTS_BETWEEN_REPORTS = 1 << 20 };

typedef struct {
    uint32_t function;
    uint32_t marks; // of focus and of ignoring, from the root down to here
} Level;

typedef struct {
    VECTOR(Level) open;
    size_t candidate; // how many calls are open down to it, or 0
    bool is_in_focus; // some stack through the candidate is
} Lane;

typedef struct {
    Slowest *slowest;
    const CallRules *rules;
    TimeRange range;
    VECTOR(Lane) lanes;
    size_t open_candidates;
    bool has_bar;
    uint64_t bar; // a call must last longer to be among those wanted
} Search;

static void search_free(Search *search)
{
    VECTOR_EACH (lane, &search->lanes)
        vector_free(&lane->open);
    vector_free(&search->lanes);
}

void slowest_free(Slowest *slowest)
{
    vector_free(&slowest->calls);
}

static int slowest_first(const void *left, const void *right)
{
    const SlowCall *a = left, *b = right;
    return a->duration != b->duration ? COMPARE(b->duration, a->duration)
                                      : COMPARE(a->call.id, b->call.id);
}

static void prune(Search *search)
{
    Slowest *slowest = search->slowest;
    vector_sort(&slowest->calls, slowest_first);
    slowest->calls.count = SMALLER(slowest->calls.count, slowest->wanted);
    search->has_bar = slowest->calls.count && slowest->calls.count == slowest->wanted;
    search->bar = search->has_bar ? vector_last(&slowest->calls)->duration : 0;
}

static Error *consider(Search *search, const Lane *lane, const Event *exit)
{
    Slowest *slowest = search->slowest;
    slowest->candidates++;
    uint64_t duration = exit->time - exit->call.start;
    if (search->has_bar && duration <= search->bar)
        return NULL;
    SlowCall slow = {exit->call, duration};
    for (size_t i = lane->open.count; i-- > 0;) {
        uint32_t function = lane->open.items[i].function;
        if (!(search->rules->by_function[function] & CALL_IS_HIDDEN) &&
            slow.caller_count++ < MOST_CALLERS_KEPT)
            slow.callers[slow.caller_count - 1] = function;
    }
    TRY(vector_push(&slowest->calls, slow));
    if (slowest->calls.count >= 2 * slowest->wanted)
        prune(search);
    return NULL;
}

static Error *enter(Search *search, Lane *lane, const Call *call)
{
    const CallRules *rules = search->rules;
    uint32_t marks = (rules->by_function[call->function] & ~(uint32_t)CALL_IS_HIDDEN) |
                     (lane->open.count ? vector_last(&lane->open)->marks : 0);
    TRY(vector_push(&lane->open, (Level){call->function, marks}));
    if (!lane->candidate && call->function == search->slowest->function &&
        rules->keeps_thread[call->thread] && call->start >= search->range.from &&
        (!search->range.to || call->start < search->range.to)) {
        lane->candidate = lane->open.count;
        lane->is_in_focus = false;
        search->open_candidates++;
    }
    lane->is_in_focus |= marks == rules->whole_focus;
    return NULL;
}

static Error *leave(Search *search, Lane *lane, const Event *exit)
{
    if (lane->open.count-- != lane->candidate)
        return NULL;
    lane->candidate = 0;
    search->open_candidates--;
    return lane->is_in_focus ? consider(search, lane, exit) : NULL;
}

Error *slowest_find(Slowest *slowest, const Profile *profile, const CallRules *rules)
{
    EventSource *source = profile->events;
    SCOPED(search_free) Search search = {slowest, rules, source->range};
    TRY(vector_resize(&search.lanes, source->lane_count));
    SCOPED(events_release) EventStream *events = NULL;
    TRY(events_open(source, (TimeRange){search.range.from}, &events));
    for (uint64_t count = 0;; count++) {
        Event event;
        TRY(events_next(events, &event));
        if (event.kind == EVENT_NONE ||
            (search.range.to && event.time >= search.range.to && !search.open_candidates))
            break;
        Lane *lane = &search.lanes.items[event.call.lane];
        TRY(event.kind == EVENT_ENTRY ? enter(&search, lane, &event.call)
                                      : leave(&search, lane, &event));
        if (count % EVENTS_BETWEEN_REPORTS == 0 && slowest->progress)
            slowest->progress(
                slowest->progress_context, "finding the slowest calls",
                units_percent((int64_t)event.time, (int64_t)profile->recording.duration_ns));
    }
    prune(&search);
    return NULL;
}
