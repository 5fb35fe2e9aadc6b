#include "replay/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

Error *raw_read_file(RawProfile *raw, const char *path, const ReplayOptions *options,
                     Profile *profile, int *fd)
{
    TRY(open_trace(path, fd));
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    TRY(strings_add(&profile->strings, name, &profile->recording.path));
    SCOPED(reader_release) TraceReader *reader = NULL;
    TRY(trace_reader_open(*fd, name, &reader));
    struct stat status;
    if (fstat(*fd, &status) == 0 && S_ISREG(status.st_mode))
        profile->recording.file_size = (uint64_t)status.st_size;
    TRY(raw_read(raw, reader, options, profile));
    if (!profile->metrics.count)
        return error_new("%s is %s before its first sample; record again", name,
                         raw->ending.condition == TRACE_DAMAGED ? "damaged" : "cut short");
    profile->recording.file_size = LARGER(profile->recording.file_size, raw->ending.whole_size);
    return NULL;
}
