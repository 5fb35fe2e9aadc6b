#include "cmd/output.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/place.h"
#include "base/text.h"
#include "cmd/command.h"
#include "formats/pprof/writer.h"
#include "formats/trace/format.h"

enum { USUAL_WIDTH = 80 };

static const char *const format_names[] = {"table", "csv", "json", NULL};

const Option format_options[] = {
    {"format", 0, "FORMAT", "table (the default), csv or json", option_choice,
     .choices = format_names},
    {0},
};

static const char *const syntax_names[] = {"att", "intel", NULL};

const Option syntax_options[] = {
    {"syntax", 0, "SYNTAX", "of machine code: att (the default) or intel", option_choice,
     .choices = syntax_names},
    {0},
};

TextOutput output_for(FILE *stream)
{
    TextOutput out = {.stream = stream, .unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0};
    if (!isatty(fileno(stream)))
        return out;
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    out.width = size.ws_col ? size.ws_col : USUAL_WIDTH;
    out.height = size.ws_row;
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    out.color = !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
    return out;
}

void output_message(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    SCOPED(buffer_free) Buffer escaped = {0};
    text_escape(&escaped, text);
    fprintf(stderr, "dprof: %s\n", escaped.failed ? "out of memory" : buffer_text(&escaped));
}

void output_error(const Error *error)
{
    output_message("%s", error_message(error));
}

Error *output_note_list(const Notes *notes)
{
    TRY(output_flush(stdout, "standard output"));
    TextOutput out = output_for(stderr);
    style_notes(&out, notes);
    return NULL;
}

static Error *print_notes(const Slice *slice, Error *collect(const Slice *, Notes *))
{
    SCOPED(notes_free) Notes notes = {0};
    TRY(collect(slice, &notes));
    return output_note_list(&notes);
}

Error *output_notes(const Slice *slice)
{
    return print_notes(slice, notes_collect);
}

Error *output_caveats(const Slice *slice)
{
    return print_notes(slice, notes_collect_caveats);
}

Error *output_flush(FILE *stream, const char *name)
{
    if ((fflush(stream) != 0 || ferror(stream)) && errno != EPIPE)
        return error_from_errno(errno, "cannot write to %s", name);
    clearerr(stream); // errno will not say EPIPE for long
    return NULL;
}

static bool is_trace(const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    error_free(file_open_regular(path, &fd, &status));
    uint8_t header[TRACE_HEADER_SIZE];
    uint32_t version;
    return fd >= 0 && read(fd, header, sizeof header) == sizeof header &&
           trace_header_decode(header, &version);
}

static Error *cannot_write(const char *path, Error *cause)
{
    return error_advise(error_wrap(cause, "cannot write to %s", path),
                        "choose another place with -o");
}

// Takes over the descriptor.
static Error *write_and_close(int *fd, const char *path, OutputWriter *write, const void *context)
{
    FILE *stream = fdopen(*fd, "w");
    if (!stream)
        return cannot_write(path, error_of_errno(errno));
    *fd = -1;
    Error *error = write(stream, context);
    if (!error)
        error = output_flush(stream, path);
    if (fclose(stream) != 0 && !error && errno != EPIPE)
        error = error_from_errno(errno, "cannot write to %s", path);
    return error;
}

static Error *replace_file(const Place *place, OutputWriter *write, const void *context)
{
    mode_t mode = place->status.st_mode ? place->status.st_mode & 0666 : 0666;
    AUTO_FREE char *stem = NULL;
    TRY(memory_format(&stem, "%s.part.", place->name));
    SCOPED(draft_close) Draft draft = NO_DRAFT;
    TRY(cannot_write(place->path, draft_open(&draft, place->folder, stem, mode)));
    TRY(write_and_close(&draft.fd, place->path, write, context));
    return error_wrap(draft_commit(&draft, place->name), "cannot replace %s", place->path);
}

Error *output_to_file(const char *path, OutputWriter *write, const void *context)
{
    if (strcmp(path, "-") == 0) {
        TRY(write(stdout, context));
        return output_flush(stdout, "standard output");
    }
    SCOPED(place_close) Place place = NO_PLACE;
    TRY(cannot_write(path, place_find(&place, path)));
    if (is_trace(path))
        return error_new("%s is a trace, and -o would overwrite it; read it with -i", path);
    if (!place_is_stream(&place))
        return replace_file(&place, write, context);
    AUTO_CLOSE int fd = -1;
    TRY(cannot_write(path, place_open(&place, O_WRONLY | O_TRUNC, 0, &fd)));
    return write_and_close(&fd, path, write, context);
}

static Error *write_pprof(FILE *stream, const void *slice)
{
    return pprof_write(stream, slice);
}

Error *output_pprof(const char *path, const Slice *slice)
{
    return output_to_file(path, write_pprof, slice);
}

Error *output_check_pprof_path(const char *path)
{
    if (strcmp(path, "-") != 0 || !isatty(STDOUT_FILENO))
        return NULL;
    return error_with_code(ERROR_USAGE, "a pprof profile is binary and stdout is a terminal; "
                                        "redirect it, or name a file with -o");
}
