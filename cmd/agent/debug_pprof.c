#include "cmd/agent/debug_pprof.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/place.h"

enum { MOST_NAMESAKES = 1000 };

static Error *create_new(const char *path, Place *place, int *fd)
{
    TRY(place_find(place, path));
    *fd = openat(place->folder, place->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return *fd < 0 ? error_of_errno(errno) : NULL;
}

// Several windows may start within a second, and all but the first get a number.
static Error *create(const char *prefix, uint64_t unix_ns, Buffer *path, Place *place, int *fd)
{
    struct tm parts;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ",
             gmtime_r(&(time_t){(time_t)(unix_ns / NS_PER_SECOND)}, &parts));
    for (unsigned number = 0;; number++) {
        buffer_clear(path);
        buffer_put_format(path, "%s%s", prefix, stamp);
        if (number)
            buffer_put_format(path, "_%03u", number);
        buffer_put_text(path, ".pprof.zst");
        TRY(buffer_check(path));
        Error *error = create_new(buffer_text(path), place, fd);
        if (!error || error_code(error) != EEXIST || number + 1 == MOST_NAMESAKES)
            return error_advise(error_wrap(error, "cannot make %s", buffer_text(path)),
                                "check --debug-pprof-prefix");
        error_free(error);
    }
}

Error *debug_pprof_write(const char *prefix, const Upload *upload)
{
    SCOPED(buffer_free) Buffer profile = {0}, path = {0};
    TRY(encode_datadog_profile(upload, &profile));
    if (!buffer_size(&profile))
        return NULL;
    AUTO_CLOSE int fd = -1;
    SCOPED(place_close) Place place = NO_PLACE;
    TRY(create(prefix, upload->start_unix_ns, &path, &place, &fd));
    Error *error = file_write_all(fd, buffer_bytes(&profile));
    if (error)
        unlinkat(place.folder, place.name, 0);
    return error_wrap(error, "cannot write %s", buffer_text(&path));
}
