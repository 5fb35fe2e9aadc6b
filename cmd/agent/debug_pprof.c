#include "cmd/agent/debug_pprof.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

enum { MOST_NAMESAKES = 1000 };

// Several windows may start within a second, and all but the first get a number.
static Error *create(const char *prefix, uint64_t unix_ns, Buffer *path, int *fd)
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
        *fd = open(buffer_text(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (*fd >= 0)
            return NULL;
        if (errno != EEXIST || number + 1 == MOST_NAMESAKES)
            return error_new("cannot make %s: %s; check --debug-pprof-prefix", buffer_text(path),
                             strerror(errno));
    }
}

Error *debug_pprof_write(const char *prefix, const Upload *upload)
{
    SCOPED(buffer_free) Buffer profile = {0}, path = {0};
    TRY(encode_datadog_profile(upload, &profile));
    if (!buffer_size(&profile))
        return NULL;
    AUTO_CLOSE int fd = -1;
    TRY(create(prefix, upload->start_unix_ns, &path, &fd));
    Error *error = file_write_all(fd, buffer_bytes(&profile));
    if (error)
        unlink(buffer_text(&path));
    return error_wrap(error, "cannot write %s", buffer_text(&path));
}
