#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "base/place.h"
#include "base/text.h"
#include "cmd/gperftools.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "formats/pprof/heap_text.h"

#define HEAP_ENDING ".heap"

static Error *name_file(const GperftoolsOrder *order, uint32_t number, char **path)
{
    // To output_to_file, a lone dash would be standard output.
    if (!order->is_heap)
        return memory_format(path, "%s%s", strcmp(order->name, "-") ? "" : "./", order->name);
    return memory_format(path, "%s.%04u" HEAP_ENDING, order->name, number);
}

// As output_to_file will go about it.
static Error *check_writable(const char *path)
{
    SCOPED(place_close) Place place = NO_PLACE;
    Error *error = place_find(&place, path);
    if (!error && faccessat(place.folder, place_is_stream(&place) ? place.name : ".", W_OK, 0) != 0)
        error = error_of_errno(errno);
    return error_advise(error_wrap(error, "cannot write %s", path), "choose another name");
}

static bool is_dump(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    if (strncmp(name, stem, length) != 0 || name[length] != '.' ||
        !isdigit((unsigned char)name[length + 1]))
        return false;
    const char *number = name + length + 1;
    return strcmp(number + strspn(number, "0123456789"), HEAP_ENDING) == 0;
}

Error *gperftools_prepare_files(const GperftoolsOrder *order)
{
    AUTO_FREE char *path = NULL;
    TRY(name_file(order, order->dump_count + 1, &path));
    TRY(check_writable(path));
    if (!order->is_heap || !order->removes_old_dumps)
        return NULL;
    AUTO_CLOSE int folder = -1;
    TRY(error_tolerate(folder_open(dirname(path), 0, &folder)));
    SCOPED(folder_end_listing) DIR *entries = folder_begin_listing(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (is_dump(entry->d_name, path_base_name(order->name)))
            unlinkat(folder, entry->d_name, 0);
    return NULL;
}

// That the trace is still being written says nothing about a dump.
static void drop_notes_on_trace(Profile *profile, const char *trace_path)
{
    size_t kept = 0;
    VECTOR_EACH (note, &profile->notes)
        if (strncmp(profile_text(profile, note->text), trace_path, strlen(trace_path)) != 0)
            profile->notes.items[kept++] = *note;
    profile->notes.count = kept;
}

static Error *write_text(int fd, const Slice *slice)
{
    FILE *stream = fdopen(fd, "w");
    Error *error = stream ? pprof_write_heap_text(stream, slice) : NULL;
    if ((!stream || fclose(stream) != 0) && !error)
        error = error_from_errno(errno, "cannot hand over the heap profile");
    return error;
}

static Error *announce(const GperftoolsOrder *order, const Dump *dump, const char *path)
{
    SCOPED(buffer_free) Buffer line = {0};
    buffer_put_format(&line, "Dumping %s profile to ", order->is_heap ? "heap" : "CPU");
    text_escape(&line, path);
    buffer_put_text(&line, " (");
    text_escape(&line, dump->reason);
    buffer_put_text(&line, ")\n");
    fputs(buffer_text(&line), stderr);
    return buffer_check(&line);
}

Error *gperftools_write(const GperftoolsOrder *order, const Dump *dump, int trace, int text)
{
    ShortText trace_path = file_path_of(trace);
    // The program may be waiting, so no server is asked for names.
    SCOPED(input_options_release)
    InputOptions options = {trace_path.text,
                            order->is_heap ? HEAP_METRICS[HEAP_LIVE_BYTES].name : NULL,
                            .replay.moments.at = *dump->label ? dump->label : NULL,
                            .no_debuginfod = true, .hides_progress = true};
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options, NAMES_AND_LINES));
    if (dump->is_text)
        return write_text(text, &input.slice);
    drop_notes_on_trace(&input.profile, trace_path.text);
    AUTO_FREE char *path = NULL;
    TRY(name_file(order, dump->number, &path));
    TRY(check_writable(path));
    TRY(output_pprof(path, &input.slice));
    return *dump->reason ? announce(order, dump, path) : NULL;
}
