#include "replay/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static void reader_release(TraceReader **reader)
{
    trace_reader_close(*reader);
}

static Error *open_trace(const char *path, int *fd)
{
    bool is_stdin = strcmp(path, "-") == 0;
    if (is_stdin && isatty(STDIN_FILENO))
        return error_new("standard input is a terminal; pipe a trace in, or use -i FILE");
    *fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (*fd >= 0 && fstat(*fd, &status) == 0 && S_ISDIR(status.st_mode))
        return error_new("%s is a folder; name a trace with -i FILE", path);
    if (*fd >= 0)
        return NULL;
    const char *remedy = errno == EACCES ? "a trace is private to the user who recorded it, so "
                                           "read it as that user"
                                         : "make a trace with 'dprof record -- COMMAND', or name "
                                           "one with -i FILE";
    return error_new("cannot open %s: %s; %s", path, strerror(errno), remedy);
}

static Error *read_open_file(RawProfile *raw, int fd, const char *name,
                             const ReplayOptions *options, Profile *profile)
{
    TRY(strings_add(&profile->strings, name, &profile->recording.path));
    SCOPED(reader_release) TraceReader *reader = NULL;
    TRY(trace_reader_open(fd, name, &reader));
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        profile->recording.file_size = (uint64_t)status.st_size;
    TRY(raw_read(raw, reader, options, profile));
    if (!profile->metrics.count && !profile->heap.is_recorded && !profile->calls.is_traced &&
        !raw->calls.has_times && !raw->calls.has_counts)
        return error_new("%s is %s before its first sample; record again", name,
                         raw->ending.condition == TRACE_DAMAGED ? "damaged" : "cut short");
    profile->recording.file_size = LARGER(profile->recording.file_size, raw->ending.whole_size);
    return NULL;
}

// Puts a copy in place of a pipe. It has no name, and so goes with the process.
static Error *make_seekable(int *fd, const char *name, const ReplayOptions *options)
{
    if (lseek(*fd, 0, SEEK_CUR) >= 0)
        return NULL;
    const char *folder = getenv("TMPDIR");
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s/dprof-XXXXXX", folder && *folder ? folder : "/tmp"));
    AUTO_CLOSE int source = *fd;
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return error_new(
            "cannot keep a copy of %s to read it again: %s; save it to a file, or set TMPDIR", name,
            strerror(errno));
    unlink(path);
    for (;;) {
        if (options->progress)
            options->progress(options->progress_context, "reading the trace", 0);
        uint8_t block[1 << 16];
        ssize_t count = read(source, block, sizeof block);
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
static Error *find_window(int *fd, const char *name, const ReplayOptions *options, Strings *strings,
                          Window *window)
{
    TRY(make_seekable(fd, name, options));
    off_t start = lseek(*fd, 0, SEEK_CUR);
    // With an empty window, nothing is summed.
    SCOPED(raw_free) RawProfile raw = {.window.to.is_set = true};
    SCOPED(profile_free) Profile survey = {0};
    TRY(profile_init(&survey));
    ReplayOptions plain = {.skips_call_sums = true,
                           .progress = options->progress,
                           .progress_context = options->progress_context};
    TRY(read_open_file(&raw, *fd, name, &plain, &survey));
    if (lseek(*fd, start, SEEK_SET) < 0)
        return error_from_errno(errno, "cannot read %s again", name);
    return window_find(&survey, &options->moments, strings, window);
}

Error *raw_read_file(RawProfile *raw, const char *path, const ReplayOptions *options,
                     Profile *profile, int *fd)
{
    TRY(open_trace(path, fd));
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    if (options->with_events) {
        TRY(make_seekable(fd, name, options));
        raw->call_index.file_start = (uint64_t)lseek(*fd, 0, SEEK_CUR);
    }
    raw->window = window_of_times(options->time);
    if (moments_are_named(&options->moments))
        TRY(find_window(fd, name, options, &profile->strings, &raw->window));
    return read_open_file(raw, *fd, name, options, profile);
}
