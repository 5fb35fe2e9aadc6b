#include "cmd/any_input.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/import/importers.h"

static Error *read_rest(const Source *source, Buffer *contents)
{
    buffer_put(contents, source->start, source_taken(source).size);
    for (;;) {
        uint8_t block[1 << 16];
        ssize_t size = TEMP_FAILURE_RETRY(read(source->fd, block, sizeof block));
        if (size < 0)
            return error_from_errno(errno, "cannot read %s", source->name);
        if (!size || contents->failed)
            return buffer_check(contents);
        buffer_put(contents, block, (size_t)size);
    }
}

Error *any_input_read(const char *path, const ReplayOptions *options, Profile *profile)
{
    SCOPED(source_close) Source source;
    TRY(source_open(&source, path));
    if (source_is_trace(&source))
        return replay_source(&source, options, profile);
    SCOPED(import_free) Import import = {profile, options, source.name};
    struct stat status;
    if (fstat(source.fd, &status) == 0 && S_ISREG(status.st_mode))
        import.written_ns = file_modified_ns(&status);
    SCOPED(buffer_free) Buffer contents = {0};
    TRY(read_rest(&source, &contents));
    profile->recording.file_size = buffer_size(&contents);
    return importers_read(&import, buffer_bytes(&contents));
}
