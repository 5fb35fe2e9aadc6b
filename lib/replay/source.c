#include "replay/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/trace/format.h"

static Error *open_path(const char *path, int *fd)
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

static Error *read_start(Source *source)
{
    off_t at = lseek(source->fd, 0, SEEK_CUR);
    source->is_start_taken = at < 0;
    for (ssize_t size = 1; size && source->start_size < SOURCE_START_SIZE;) {
        size = TEMP_FAILURE_RETRY(read(source->fd, source->start + source->start_size,
                                       SOURCE_START_SIZE - source->start_size));
        if (size < 0)
            return error_from_errno(errno, "cannot read %s", source->name);
        source->start_size += (size_t)size;
    }
    return at >= 0 && lseek(source->fd, at, SEEK_SET) < 0
               ? error_from_errno(errno, "cannot read %s", source->name)
               : NULL;
}

Error *source_open(Source *source, const char *path)
{
    *source = (Source){-1, strcmp(path, "-") == 0 ? "standard input" : path};
    TRY(open_path(path, &source->fd));
    return read_start(source);
}

Error *source_from_bytes(Source *source, const char *name, Bytes bytes)
{
    *source = (Source){memfd_create("dprof", MFD_CLOEXEC), name};
    if (source->fd < 0)
        return error_from_errno(errno, "cannot keep a copy of %s", name);
    TRY(error_wrap(file_write_all(source->fd, bytes), "cannot keep a copy of %s", name));
    lseek(source->fd, 0, SEEK_SET);
    return read_start(source);
}

void source_close(Source *source)
{
    file_close(&source->fd);
}

bool bytes_are_trace(Bytes bytes)
{
    return !bytes.size || trace_header_begins(bytes);
}

bool source_is_trace(const Source *source)
{
    return bytes_are_trace((Bytes){source->start, source->start_size});
}
