#include "cmd/any_input.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/import/download.h"
#include "formats/import/importers.h"
#include "formats/import/unpack.h"

static Error *read_rest(Import *import, const Source *source, Buffer *contents)
{
    enum { BLOCK_SIZE = 1 << 20 };
    struct stat status;
    size_t expected = 0;
    if (fstat(source->fd, &status) == 0 && S_ISREG(status.st_mode)) {
        import->written_ns = file_modified_ns(&status);
        expected = (size_t)status.st_size;
    }
    buffer_put(contents, source->start, source_taken(source).size);
    TRY(buffer_check(contents));
    for (ssize_t size = 1; size; contents->bytes.count += (size_t)size) {
        size_t held = buffer_size(contents);
        if (LARGER(expected, held) > IMPORT_LARGEST_SIZE)
            return import_too_large(import);
        import_show_progress(import, held, expected);
        TRY(vector_reserve(&contents->bytes, LARGER(expected, held) + BLOCK_SIZE));
        size = TEMP_FAILURE_RETRY(read(source->fd, contents->bytes.items + held, BLOCK_SIZE));
        if (size < 0)
            return error_from_errno(errno, "cannot read %s", source->name);
    }
    return NULL;
}

// Nothing tells which tool was to write it.
static Error *explain_empty(const char *name)
{
    return error_new("%s is empty; check that the command that writes it succeeded", name);
}

static ImportOptions options_for_import(const ReplayOptions *options)
{
    return (ImportOptions){
        .time = options->time,
        .by_clock = options->clock.to != 0,
        .moments = options->moments,
        .times = options->times,
        .search = &options->search,
        .with_lines = options->with_lines,
        .with_code = options->with_code,
        .progress = options->progress,
        .progress_context = options->progress_context,
    };
}

static Error *read_contents(Import *import, const ReplayOptions *options, Buffer *contents)
{
    import->profile->recording.file_size = buffer_size(contents);
    TRY(unpack(import, bytes_are_trace, contents));
    if (!buffer_size(contents))
        return explain_empty(import->name);
    if (!bytes_are_trace(buffer_bytes(contents)))
        return importers_read(import, buffer_bytes(contents));
    SCOPED(source_close) Source source;
    TRY(source_from_bytes(&source, import->name, buffer_bytes(contents)));
    buffer_free(contents);
    return replay_source(&source, options, import->profile);
}

static Error *read_url(const char *path, const ReplayOptions *options, Profile *profile)
{
    ImportOptions for_import = options_for_import(options);
    SCOPED(download_free) Download download = {0};
    TRY(download_run(&download, path, &for_import));
    SCOPED(import_free) Import import = {profile, &for_import, buffer_text(&download.name)};
    return read_contents(&import, options, &download.response.body);
}

Error *any_input_read(const char *path, const ReplayOptions *options, Profile *profile)
{
    if (options->held_files)
        return replay_folder(path, options, profile);
    if (download_is_meant(path))
        return read_url(path, options, profile);
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return replay_folder(path, options, profile);
    SCOPED(source_close) Source source;
    TRY(source_open(&source, path));
    if (!source.start_size)
        return explain_empty(source.name);
    if (source_is_trace(&source))
        return replay_source(&source, options, profile);
    ImportOptions for_import = options_for_import(options);
    SCOPED(import_free) Import import = {profile, &for_import, source.name};
    SCOPED(buffer_free) Buffer contents = {0};
    TRY(read_rest(&import, &source, &contents));
    return read_contents(&import, options, &contents);
}
