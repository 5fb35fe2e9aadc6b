#include "cmd/output.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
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

static Error *write_and_close(int fd, const char *path, OutputWriter *write, const void *context)
{
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream) {
        Error *error = error_new("cannot write to %s: %s; choose another place with -o", path,
                                 strerror(errno));
        file_close(&fd);
        return error;
    }
    Error *error = write(stream, context);
    if (!error)
        error = output_flush(stream, path);
    if (fclose(stream) != 0 && !error && errno != EPIPE)
        error = error_from_errno(errno, "cannot write to %s", path);
    return error;
}

Error *output_to_file(const char *path, OutputWriter *write, const void *context)
{
    if (strcmp(path, "-") == 0) {
        TRY(write(stdout, context));
        return output_flush(stdout, "standard output");
    }
    if (is_trace(path))
        return error_new("%s is a trace, and -o would overwrite it; read it with -i", path);
    // Devices, pipes and links are written in place.
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), path,
                               write, context);

    AUTO_FREE char *draft = NULL;
    TRY(memory_format(&draft, "%s.%d.part", path, getpid()));
    mode_t mode = exists ? status.st_mode & 0777 : 0666;
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    Error *error = write_and_close(fd, path, write, context);
    if (!error && rename(draft, path) != 0)
        error = error_from_errno(errno, "cannot replace %s", path);
    if (error && fd >= 0)
        unlink(draft);
    return error;
}
