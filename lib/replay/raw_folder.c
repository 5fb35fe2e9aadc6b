// Reads the files of a folder into one raw profile. Each recorder has a lane, in which its files
// follow one another. Only the heap needs its changes in order of time, so a lane runs ahead until
// it meets one, and then waits for its turn.
#include <errno.h>
#include <sys/stat.h>

#include "base/clock_time.h"
#include "base/file.h"
#include "replay/attachments.h"
#include "replay/folder_plan.h"
#include "replay/reading.h"

// Beyond this, a file waits until another has ended, which can only make the heap's peak too low.
enum { MOST_OPEN_FILES = 128, MOST_FAULTS_TOLD = 3 };

typedef enum { LANE_RESTING, LANE_READING, LANE_LEAVING } LaneState;

typedef struct {
    uint32_t recorder;
    const FolderFile *file, *last_file;
    LaneState state;
    uint64_t due; // the time of `waiting`, or of its leaving
    Ledger ledger;
    int fd;
    Reading reading;
    TraceItem waiting;
} Lane;

typedef struct {
    const FolderPlan *plan;
    RawProfile *raw;
    Profile *profile;
    const ReplayOptions *options;
    TABLE(Lane) lanes;
    IdVector busy;          // the lanes that are not resting
    uint64_t end;           // of the last file
    uint64_t latest_debut;  // of any lane
    uint64_t latest_ending; // of the files that have been read
    uint64_t setback;       // the first time that a recorder's clock showed twice, or 0
    size_t fault_count;
    Error *first_fault;
    TABLE(StringId) commands;
} Merge;

static void close_file(Lane *lane)
{
    trace_reader_close(TAKE(lane->reading.reader));
    reading_free(&lane->reading);
    file_close(&lane->fd);
}

static void merge_free(Merge *merge)
{
    VECTOR_EACH (lane, &merge->lanes) {
        close_file(lane);
        ledger_free(&lane->ledger);
    }
    table_free(&merge->lanes);
    table_free(&merge->commands);
    vector_free(&merge->busy);
    error_free(merge->first_fault);
}

static uint64_t from_start(const Merge *merge, uint64_t clock)
{
    return clock - merge->plan->span.from;
}

static Error *note_fault(Merge *merge, Error *fault)
{
    if (error_code(fault) == ENOMEM)
        return fault;
    Error *error = merge->fault_count++ < MOST_FAULTS_TOLD
                       ? profile_add_note(merge->profile, "%s", error_message(fault))
                       : NULL;
    if (merge->first_fault)
        error_free(fault);
    else
        merge->first_fault = fault;
    return error;
}

static Error *check_ending(const Merge *merge, const Lane *lane)
{
    TraceCondition condition = trace_reader_ending(lane->reading.reader).condition;
    if (condition == TRACE_WHOLE && lane->reading.has_end)
        return NULL;
    return error_new("%s/%s is %s, and is read only up to there; get a whole copy, or delete it",
                     merge->plan->path, lane->file->name, trace_fault_text(condition));
}

// The last window of a recorder that is still at work may end a period before those of others. One
// that ends earlier, or before a new recorder begins, took its heap with it.
static bool lasts_to_the_end(const Merge *merge, const Lane *lane)
{
    const FolderFile *file = lane->file;
    uint64_t end = from_start(merge, file->end);
    return end >= merge->end ||
           (!(lane->reading.end.flags & (TRACE_TARGET_EXITED | TRACE_TARGET_GONE)) &&
            file->end > merge->latest_debut &&
            end + (file->end - file->start) + NS_PER_SECOND >= merge->end);
}

static void set_state(Merge *merge, Lane *lane, LaneState state)
{
    lane->state = state;
    for (size_t i = 0; state == LANE_RESTING && i < merge->busy.count; i++)
        if (&merge->lanes.items[merge->busy.items[i]] == lane)
            merge->busy.items[i] = merge->busy.items[--merge->busy.count];
}

static void add_facts(Merge *merge, const Lane *lane)
{
    const Reading *reading = &lane->reading;
    Recording *recording = &merge->profile->recording;
    if (!reading->segment_count)
        return;
    recording->file_count++;
    reading_add_usage(reading);
    recording->format_version = trace_reader_ending(reading->reader).version;
    if (lane->file->end >= merge->latest_ending) {
        merge->latest_ending = lane->file->end;
        reading_tell_ending(reading);
    }
}

// `fault` may be NULL.
static Error *end_file(Merge *merge, Lane *lane, Error *fault)
{
    fault = fault ?: check_ending(merge, lane);
    TRY(fault ? note_fault(merge, fault) : NULL);
    add_facts(merge, lane);
    TRY(attachments_merge_names(merge->raw));
    merge->raw->history.is_within_moment = false; // a cut file may end inside one
    bool leaves = lane->file == lane->last_file && !lasts_to_the_end(merge, lane);
    lane->due = from_start(merge, lane->file->end);
    set_state(merge, lane, leaves ? LANE_LEAVING : LANE_RESTING);
    close_file(lane);
    return NULL;
}

static Error *in_file(const Lane *lane, Error *cause)
{
    return error_wrap(cause, "in %s", lane->file->name);
}

static Error *run_ahead(Merge *merge, Lane *lane)
{
    TraceItem *item = &lane->waiting;
    for (;;) {
        Error *fault = trace_read(lane->reading.reader, item);
        if (fault || item->kind == TRACE_NOTHING)
            return end_file(merge, lane, in_file(lane, fault));
        if (item->kind == TRACE_RESIDENT ||
            (item->kind == TRACE_HEAP_CHANGE && !merge->raw->history.is_within_moment)) {
            lane->due =
                pass_time(&lane->reading, item->kind == TRACE_RESIDENT ? item->resident.time
                                                                       : item->heap_change.time);
            return NULL;
        }
        fault = reading_take(&lane->reading, item);
        if (fault)
            return end_file(merge, lane, in_file(lane, fault));
    }
}

static Error *take_turn(Merge *merge, Lane *lane)
{
    if (lane->state == LANE_LEAVING) {
        set_state(merge, lane, LANE_RESTING);
        TRY(ledger_withdraw(&lane->ledger, merge->raw, lane->due, merge->profile));
        return ledger_set_resident(&lane->ledger, merge->raw, 0, lane->due, merge->profile);
    }
    Error *fault = reading_take(&lane->reading, &lane->waiting);
    return fault ? end_file(merge, lane, in_file(lane, fault)) : run_ahead(merge, lane);
}

static Error *open_reader(Merge *merge, Lane *lane)
{
    AUTO_FREE char *path = NULL;
    TRY(merge->options->held_files
            ? memory_format(&path, "%s", file_path_of(lane->file->held_fd).text)
            : memory_format(&path, "%s/%s", merge->plan->path, lane->file->name));
    struct stat status;
    Error *error = file_open_regular(path, &lane->fd, &status);
    if (error && error_code(error) == EACCES) {
        error_free(error);
        return error_new("cannot open %s: %s; a trace is private to the user who recorded it, so "
                         "read it as that user",
                         path, strerror(EACCES));
    }
    TRY(error);
    merge->profile->recording.file_size += (uint64_t)status.st_size;
    merge->raw->folder_size += (uint64_t)status.st_size;
    TRY(trace_reader_open(lane->fd, path, &lane->reading.reader));
    return trace_read(lane->reading.reader, &lane->waiting);
}

// The name has the last word, since it chose the file. The trace may add the fraction that it
// lacks.
static void place_in_time(const Merge *merge, Lane *lane, const TraceRecording *recording)
{
    const FolderFile *file = lane->file;
    uint64_t start =
        recording->start_unix_time + (trace_segment_start(recording) - recording->start_time);
    start = start - file->start < NS_PER_MS ? start : file->start;
    lane->reading.shift = from_start(merge, start);
    lane->reading.longest = file->end - start - 1;
}

static Error *begin_file(Merge *merge, const FolderFile *file)
{
    uint32_t id = table_find_id(&merge->lanes, &file->recorder);
    Lane *lane = &merge->lanes.items[id];
    while (lane->state != LANE_RESTING)
        TRY(take_turn(merge, lane));
    TRY(vector_push(&merge->busy, id));
    lane->state = LANE_READING;
    lane->file = file;
    lane->reading = (Reading){merge->raw, merge->profile, merge->options, .ledger = &lane->ledger,
                              .recorder = file->recorder};
    Error *fault = open_reader(merge, lane);
    if (fault || lane->waiting.kind != TRACE_RECORDING)
        return end_file(merge, lane, fault);
    place_in_time(merge, lane, &lane->waiting.recording);
    TRY(ledger_withdraw(&lane->ledger, merge->raw, lane->reading.shift, merge->profile));
    TRY(reading_take(&lane->reading, &lane->waiting));
    TRY(table_intern(&merge->commands, &merge->profile->recording.command, &(uint32_t){0}));
    return run_ahead(merge, lane);
}

static Lane *next_lane(const Merge *merge)
{
    Lane *next = NULL;
    VECTOR_EACH (id, &merge->busy)
        if (!next || merge->lanes.items[*id].due < next->due)
            next = &merge->lanes.items[*id];
    return next;
}

static Error *add_lanes(Merge *merge)
{
    VECTOR_EACH (file, &merge->plan->files) {
        Lane *lane;
        TRY(table_put(&merge->lanes, &file->recorder, &lane));
        if (!lane->last_file)
            merge->latest_debut = file->start;
        else if (!merge->setback && folder_file_goes_back(file, lane->last_file))
            merge->setback = file->start;
        lane->last_file = file;
        lane->fd = -1;
        merge->end = LARGER(merge->end, from_start(merge, file->end));
    }
    merge->profile->recording.duration_ns = merge->end;
    return NULL;
}

static Error *read_lanes(Merge *merge)
{
    const FolderFiles *files = &merge->plan->files;
    const ReplayOptions *options = merge->options;
    for (size_t next = 0;;) {
        Lane *lane = next_lane(merge);
        bool is_file_due = next < files->count && merge->busy.count < MOST_OPEN_FILES &&
                           (!lane || from_start(merge, files->items[next].start) < lane->due);
        if (!is_file_due && !lane)
            return NULL;
        if (is_file_due && options->progress)
            options->progress(options->progress_context, "reading the traces",
                              units_percent((int64_t)next, (int64_t)files->count));
        TRY(is_file_due ? begin_file(merge, &files->items[next++]) : take_turn(merge, lane));
    }
}

static Error *add_notes(Merge *merge)
{
    if (merge->fault_count > MOST_FAULTS_TOLD)
        TRY(profile_add_note(merge->profile, "%s more of the traces could not be read whole",
                             units_count((int64_t)merge->fault_count - MOST_FAULTS_TOLD).text));
    if (merge->setback)
        TRY(profile_add_note(merge->profile,
                             "the clock was set back to about %s, so some times come twice; "
                             "samples of both count, but for the heap then, read single files",
                             clock_moment_text(merge->setback).text));
    if (merge->commands.count < 2)
        return NULL;
    return profile_add_note(merge->profile,
                            "the traces are of %zu different commands, and the title is the "
                            "latest; tell them apart with --by process, --comm or --pid",
                            merge->commands.count);
}

static Error *read_plan(RawProfile *raw, const FolderPlan *plan, const ReplayOptions *options,
                        Profile *profile)
{
    Recording *recording = &profile->recording;
    TRY(strings_add(&profile->strings, plan->path, &recording->path));
    recording->start_unix_ns = plan->span.from;
    recording->folder_span = plan->span;
    SCOPED(merge_free) Merge merge = {plan, raw, profile, options};
    TRY(raw_start(raw, options));
    TRY(add_lanes(&merge));
    TRY(read_lanes(&merge));
    if (!raw_has_measurements(raw, profile))
        return TAKE(merge.first_fault)
                   ?: error_new("the traces in %s hold no measurements", plan->path);
    recording->complete = !merge.fault_count;
    raw->has_end = true; // each file has had a note of its own
    TRY(add_notes(&merge));
    return raw_finish(raw, profile);
}

// A time needs only the files' names. A label or the peak needs a pass over them all.
static Error *find_moments(const FolderPlan *plan, const ReplayOptions *options, Strings *strings,
                           Window *window)
{
    SCOPED(profile_free) Profile survey = {0};
    TRY(profile_init(&survey));
    survey.recording.start_unix_ns = plan->span.from;
    survey.recording.duration_ns = plan->span.to - plan->span.from;
    Error *needs_more = window_find(&survey, options, strings, window);
    if (!needs_more)
        return NULL;
    TRY(error_tolerate(needs_more));
    SCOPED(raw_free) RawProfile raw = {.window.to.is_set = true};
    ReplayOptions plain = {.held_files = options->held_files,
                           .skips_call_sums = true,
                           .progress = options->progress,
                           .progress_context = options->progress_context};
    TRY(read_plan(&raw, plan, &plain, &survey));
    return window_find(&survey, options, strings, window);
}

Error *raw_read_folder(RawProfile *raw, const char *path, const ReplayOptions *options,
                       Profile *profile)
{
    SCOPED(folder_plan_free) FolderPlan plan;
    TRY(folder_plan(&plan, path, options, &raw->window));
    if (!window_is_by_clock(options) && moments_are_named(&options->moments))
        TRY(find_moments(&plan, options, &profile->strings, &raw->window));
    if (!raw->window.clock.to)
        raw->window.clock = window_on_clock(&raw->window, plan.span);
    raw->covered = folder_plan_coverage(&plan, raw->window.clock);
    return read_plan(raw, &plan, options, profile);
}
