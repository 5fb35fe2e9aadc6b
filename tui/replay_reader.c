#include "tui/replay_reader.h"

#include "tui/frame.h"

enum { FIRST_SPACING = 1 << 12, LINES_BETWEEN_LOOKS = 1 << 14, WORK_OF_A_PAUSE = 1 << 17 };
static const uint64_t NOTICEABLE = 250 * NS_PER_MS, BETWEEN_TELLINGS = 100 * NS_PER_MS;

static void release_place(void *place)
{
    if (place)
        sequence_release(&((ReplayPlace *)place)->sequence);
    free(place);
}

static const ReplayPlace *mark_at(const ReplayReader *reader, size_t index)
{
    return reader->trail.marks.items[index].state;
}

static Error *leave_mark(ReplayReader *reader)
{
    ReplayPlace *mark = NULL;
    TRY(ALLOCATE(&mark, 1));
    *mark = (ReplayPlace){NULL, reader->place.number, reader->place.work};
    size_t size = 0;
    Error *error = sequence_copy(reader->place.sequence, &mark->sequence, &size);
    if (!error)
        return trail_add(&reader->trail, (TrailMark){mark->work, mark, size});
    release_place(mark);
    return error;
}

void replay_reader_free(ReplayReader *reader)
{
    sequence_release(&reader->place.sequence);
    trail_free(&reader->trail);
    call_rules_free(&reader->rules);
    VECTOR_EACH (fold, &reader->folds)
        free(fold->closing);
    vector_free(&reader->folds);
}

Error *replay_reader_start(ReplayReader *reader, App *app, uint64_t depth)
{
    replay_reader_free(reader);
    *reader = (ReplayReader){app, .trail = {release_place, FIRST_SPACING}};
    replay_reader_resume(reader);
    Filter filter = app_filter(app);
    TRY(call_rules_init(&reader->rules, app->profile, &filter));
    EventSource *events = app->profile->events;
    TRY(sequence_open(events, &reader->rules, &(SequenceOptions){depth, .range = events->range},
                      &reader->place.sequence));
    return leave_mark(reader);
}

void replay_reader_resume(ReplayReader *reader)
{
    reader->is_stopped = false;
    reader->began = 0;
}

// Keys that come early are typed ahead, and not meant to stop anything.
static Error *look_up(ReplayReader *reader)
{
    App *app = reader->app;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    reader->began = reader->began ? reader->began : now;
    if (now - reader->began < NOTICEABLE || now - reader->last_told < BETWEEN_TELLINGS)
        return NULL;
    reader->last_told = now;
    if (screen_is_interrupted()) {
        reader->is_stopped = true;
        return NULL;
    }
    app_say(app, "reading, at %s of %s; a key stops it",
            units_format(UNIT_NANOSECONDS, (int64_t)reader->time).text,
            units_format(UNIT_NANOSECONDS, (int64_t)app->profile->recording.duration_ns).text);
    reader->is_telling = true;
    Error *error = frame_draw(app, NULL, NULL);
    reader->is_telling = false;
    buffer_clear(&app->message);
    return error;
}

// The line is LINE_END also if the reader was stopped.
static Error *read_line(ReplayReader *reader, CallLine *line)
{
    ReplayPlace *place = &reader->place;
    for (line->kind = LINE_PAUSE; line->kind == LINE_PAUSE;) {
        if (place->work >= reader->trail.next)
            TRY(leave_mark(reader));
        if (reader->is_stopped) {
            line->kind = LINE_END;
            return NULL;
        }
        TRY(sequence_next(place->sequence, line));
        reader->is_whole |= line->kind == LINE_END;
        if (line->kind == LINE_END)
            return NULL;
        bool is_pause = line->kind == LINE_PAUSE;
        reader->time = is_pause ? line->end : call_line_time(line);
        place->work += is_pause ? WORK_OF_A_PAUSE : 1;
        place->number += !is_pause;
        if (is_pause || place->number % LINES_BETWEEN_LOOKS == 0)
            TRY(look_up(reader));
    }
    reader->known = LARGER(reader->known, place->number);
    return NULL;
}

// The last mark from which that line can be read.
static size_t mark_before(const ReplayReader *reader, uint64_t number)
{
    size_t index = reader->trail.marks.count - 1;
    while (mark_at(reader, index)->number > number)
        index--;
    return index;
}

// Gets as near before the line as it can without reading.
static Error *approach(ReplayReader *reader, uint64_t number)
{
    const ReplayPlace *mark = mark_at(reader, mark_before(reader, number));
    ReplayPlace *place = &reader->place;
    if (place->number <= number && place->work >= mark->work)
        return NULL;
    sequence_release(&place->sequence);
    *place = (ReplayPlace){NULL, mark->number, mark->work};
    size_t size;
    return sequence_copy(mark->sequence, &place->sequence, &size);
}

// The widest solid fold that hides the line, or NULL.
static const Fold *solid_fold_over(const ReplayReader *reader, uint64_t number)
{
    const Fold *widest = NULL;
    VECTOR_EACH (fold, &reader->folds)
        if (fold->is_solid && fold->first < number && number <= fold->last &&
            (!widest || fold->first < widest->first))
            widest = fold;
    return widest;
}

static bool is_folded(const ReplayReader *reader, uint64_t number, uint32_t lane)
{
    VECTOR_EACH (fold, &reader->folds)
        if (fold->lane == lane && fold->first < number && number <= fold->last)
            return true;
    return false;
}

Error *replay_find(ReplayReader *reader, LineSearch search, uint64_t from, uint64_t to,
                   uint64_t *found)
{
    *found = NO_LINE;
    for (uint64_t number = from;; number++) {
        const Fold *fold = solid_fold_over(reader, number);
        number = fold ? fold->last + 1 : number;
        if (number >= to || (reader->is_whole && number >= reader->known))
            return NULL;
        if (reader->place.number != number || number == from)
            TRY(approach(reader, number));
        CallLine line;
        do {
            TRY(read_line(reader, &line));
            if (line.kind == LINE_END)
                return NULL;
        } while (reader->place.number <= number);
        if (!search.sees_folded && is_folded(reader, number, line.call.lane))
            continue;
        bool is_it = !search.test;
        if (search.test)
            TRY(search.test(search.context, number, &line, &is_it));
        if (is_it) {
            *found = number;
            return NULL;
        }
    }
}

// The last few of the lines that a search chooses.
typedef struct {
    LineSearch search;
    uint64_t *ring;
    size_t size, count;
} Tally;

static Error *add_to_tally(void *context, uint64_t number, const CallLine *line, bool *is_it)
{
    Tally *tally = context;
    bool is_chosen = !tally->search.test;
    if (tally->search.test)
        TRY(tally->search.test(tally->search.context, number, line, &is_chosen));
    if (is_chosen)
        tally->ring[tally->count++ % tally->size] = number;
    return NULL;
}

// It reads the stretches between the marks, the last first.
Error *replay_find_back(ReplayReader *reader, LineSearch search, uint64_t to, size_t count,
                        uint64_t *found)
{
    *found = NO_LINE;
    AUTO_FREE uint64_t *ring = NULL;
    TRY(ALLOCATE(&ring, count));
    while (to && count && !reader->is_stopped) {
        const Fold *fold = solid_fold_over(reader, to - 1);
        to = fold ? fold->first + 1 : to;
        uint64_t from = mark_at(reader, mark_before(reader, to - 1))->number, none;
        Tally tally = {search, ring, count};
        TRY(replay_find(reader, (LineSearch){add_to_tally, &tally, search.sees_folded}, from, to,
                        &none));
        if (tally.count)
            *found = ring[tally.count > count ? tally.count % count : 0];
        count -= SMALLER(count, tally.count);
        to = from;
    }
    *found = reader->is_stopped ? NO_LINE : *found;
    return NULL;
}

Fold *replay_fold_at(const ReplayReader *reader, uint64_t number)
{
    VECTOR_EACH (fold, &reader->folds)
        if (fold->first == number)
            return fold;
    return NULL;
}

void replay_unfold(ReplayReader *reader, Fold *fold)
{
    free(fold->closing);
    *fold = reader->folds.items[--reader->folds.count];
}
