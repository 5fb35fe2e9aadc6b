#include "formats/text/data.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/text.h"

enum { DEPTH_OBJECT = 1, DEPTH_LIST, DEPTH_ROW };

void data_begin(DataWriter *writer, FILE *stream, TextFormat format)
{
    *writer = (DataWriter){.stream = stream, .format = format, .depth = DEPTH_OBJECT};
    if (format == FORMAT_JSON)
        fputc('{', stream);
}

Error *data_end(DataWriter *writer)
{
    if (writer->format == FORMAT_JSON)
        fputs("\n}\n", writer->stream);
    Error *error = buffer_check(&writer->scratch);
    buffer_free(&writer->scratch);
    return error;
}

// Returns whether the value is to be written. `name` is NULL in a list.
static bool begin_value(DataWriter *writer, const char *name)
{
    if (writer->format == FORMAT_CSV && !writer->in_main_list)
        return false;
    bool follows = writer->needs_comma;
    writer->needs_comma = true;
    if (follows)
        fputc(',', writer->stream);
    if (writer->format == FORMAT_CSV) {
        if (writer->is_header_row)
            fputs(name, writer->stream);
        return !writer->is_header_row;
    }
    if (writer->depth < DEPTH_ROW)
        fprintf(writer->stream, "\n%*s", 2 * writer->depth, "");
    else if (follows)
        fputc(' ', writer->stream);
    if (name)
        fprintf(writer->stream, "\"%s\": ", name);
    return true;
}

static void write_json_string(DataWriter *writer, const char *text)
{
    buffer_clear(&writer->scratch);
    json_put_string(&writer->scratch, text);
    fputs_unlocked(buffer_text(&writer->scratch), writer->stream);
}

static void write_csv_field(DataWriter *writer, const char *raw)
{
    buffer_clear(&writer->scratch);
    text_escape(&writer->scratch, raw);
    const char *text = buffer_text(&writer->scratch);
    bool quoted = strpbrk(text, ",;\"") != NULL;
    if (quoted)
        fputc('"', writer->stream);
    // A spreadsheet would run these as formulas.
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        fputc('\'', writer->stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', writer->stream);
        fputc_unlocked(*text, writer->stream);
    }
    if (quoted)
        fputc('"', writer->stream);
}

void data_text(DataWriter *writer, const char *name, const char *text)
{
    if (!begin_value(writer, name))
        return;
    if (writer->format == FORMAT_JSON && !*text)
        fputs("null", writer->stream);
    else if (writer->format == FORMAT_JSON)
        write_json_string(writer, text);
    else
        write_csv_field(writer, text);
}

void data_integer(DataWriter *writer, const char *name, int64_t value)
{
    if (begin_value(writer, name))
        fprintf(writer->stream, "%" PRId64, value);
}

void data_known(DataWriter *writer, const char *name, uint64_t value)
{
    if (value)
        data_integer(writer, name, (int64_t)value);
    else
        data_null(writer, name);
}

void data_decimal(DataWriter *writer, const char *name, double value)
{
    if (begin_value(writer, name))
        fprintf(writer->stream, "%.2f", value);
}

void data_boolean(DataWriter *writer, const char *name, bool value)
{
    if (begin_value(writer, name))
        fputs(value ? "true" : "false", writer->stream);
}

void data_null(DataWriter *writer, const char *name)
{
    if (begin_value(writer, name) && writer->format == FORMAT_JSON)
        fputs("null", writer->stream);
}

static void open_json(DataWriter *writer, const char *name, char bracket)
{
    begin_value(writer, name);
    fputc(bracket, writer->stream);
    writer->depth++;
    writer->needs_comma = false;
}

static void close_json(DataWriter *writer, char bracket)
{
    if (writer->depth-- == DEPTH_LIST && writer->needs_comma)
        fputs("\n  ", writer->stream);
    fputc(bracket, writer->stream);
    writer->needs_comma = true;
}

void data_notes(DataWriter *writer, const Notes *notes)
{
    if (writer->format != FORMAT_JSON)
        return;
    open_json(writer, "notes", '[');
    VECTOR_EACH (note, notes)
        data_text(writer, NULL, *note);
    close_json(writer, ']');
}

void data_list(DataWriter *writer, const char *name, size_t count, DataRow *row,
               const void *context)
{
    if (writer->format != FORMAT_JSON)
        return;
    open_json(writer, name, '[');
    for (uint32_t i = 0; i < count; i++) {
        open_json(writer, NULL, '{');
        row(writer, context, i);
        close_json(writer, '}');
    }
    close_json(writer, ']');
}

void data_main_list(DataWriter *writer, const char *name, size_t count, DataRow *row,
                    const void *context)
{
    if (writer->format == FORMAT_JSON) {
        data_list(writer, name, count, row, context);
        return;
    }
    writer->in_main_list = true;
    for (size_t line = 0; line <= count; line++) {
        writer->is_header_row = line == 0;
        writer->needs_comma = false;
        row(writer, context, line ? (uint32_t)line - 1 : NO_ID);
        fputc('\n', writer->stream);
    }
    writer->in_main_list = false;
}
