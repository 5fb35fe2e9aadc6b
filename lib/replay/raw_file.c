#include "replay/raw.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static void reader_release(TraceReader **reader)
{
    trace_reader_close(*reader);
}

static Error *read_open_file(RawProfile *raw, const Source *source, const ReplayOptions *options,
                             Profile *profile)
{
    const char *name = source->name;
    TRY(strings_add(&profile->strings, name, &profile->recording.path));
    SCOPED(reader_release) TraceReader *reader = NULL;
    TRY(trace_reader_open_after(source_taken(source), source->fd, name, &reader));
    struct stat status;
    if (fstat(source->fd, &status) == 0 && S_ISREG(status.st_mode))
        profile->recording.file_size = (uint64_t)status.st_size;
    TRY(raw_read(raw, reader, options, profile));
    if (!raw_has_measurements(raw, profile))
        return error_new("%s is %s before its first sample; record again", name,
                         trace_fault_text(raw->ending.condition));
    profile->recording.file_size = LARGER(profile->recording.file_size, raw->ending.whole_size);
    return NULL;
}

// Puts a copy in place of a pipe. It has no name, and so goes with the process.
static Error *make_seekable(Source *source, const ReplayOptions *options)
{
    if (!source->is_start_taken)
        return NULL;
    int *fd = &source->fd;
    const char *name = source->name;
    AUTO_CLOSE int pipe = *fd;
    TRY(error_advise(error_wrap(file_open_nameless(fd), "cannot keep a copy of %s", name),
                     "save it to a file, or set TMPDIR"));
    TRY(error_wrap(file_write_all(*fd, source_taken(source)), "cannot keep a copy of %s", name));
    source->is_start_taken = false;
    for (;;) {
        if (options->progress)
            options->progress(options->progress_context, "reading the trace", 0);
        uint8_t block[1 << 16];
        ssize_t count = read(pipe, block, sizeof block);
        if (count < 0 && errno != EINTR)
            return error_from_errno(errno, "cannot read %s", name);
        if (!count)
            return lseek(*fd, 0, SEEK_SET) < 0 ? error_from_errno(errno, "cannot read %s", name)
                                               : NULL;
        TRY(error_wrap(file_write_all(*fd, (Bytes){block, (size_t)LARGER(count, 0)}),
                       "cannot keep a copy of %s", name));
    }
}

// Only the whole trace tells where the last use of a label is, or the peak.
static Error *find_window(Source *source, const ReplayOptions *options, Strings *strings,
                          Window *window)
{
    TRY(make_seekable(source, options));
    off_t start = lseek(source->fd, 0, SEEK_CUR);
    // With an empty window, nothing is summed.
    SCOPED(raw_free) RawProfile raw = {.window.to.is_set = true};
    SCOPED(profile_free) Profile survey = {0};
    TRY(profile_init(&survey));
    ReplayOptions plain = {.skips_call_sums = true,
                           .progress = options->progress,
                           .progress_context = options->progress_context};
    TRY(read_open_file(&raw, source, &plain, &survey));
    if (lseek(source->fd, start, SEEK_SET) < 0)
        return error_from_errno(errno, "cannot read %s again", source->name);
    return window_find(&survey, options, strings, window);
}

Error *raw_read_file(RawProfile *raw, Source *source, const ReplayOptions *options,
                     Profile *profile)
{
    if (options->with_events) {
        TRY(make_seekable(source, options));
        raw->call_index.file_start = (uint64_t)lseek(source->fd, 0, SEEK_CUR);
    }
    raw->window = window_of_times(options->time);
    if (moments_are_named(&options->moments) || window_is_by_clock(options))
        TRY(find_window(source, options, &profile->strings, &raw->window));
    TRY(read_open_file(raw, source, options, profile));
    TimeRange clock = raw->window.clock, recorded = recording_on_clock(&profile->recording);
    if (clock.to)
        raw->covered = SMALLER(clock.to, recorded.to) - LARGER(clock.from, recorded.from);
    return NULL;
}
