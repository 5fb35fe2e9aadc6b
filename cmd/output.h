// Where results and messages go.
#pragma once

#include "cmd/options.h"
#include "formats/text/style.h"

// What the stream can show: colour and limits only on a terminal.
TextOutput output_for(FILE *stream);

// One line on stderr, escaped, after "dprof: ".
PRINTF_LIKE(1) void output_message(const char *format, ...);
void output_error(const Error *error);

// The slice's notes on stderr, for commands whose result has no place for them.
MUST_CHECK Error *output_notes(const Slice *slice);

// The same for notes that are already collected.
MUST_CHECK Error *output_note_list(const Notes *notes);

// The same for an export, which does not judge noise.
MUST_CHECK Error *output_caveats(const Slice *slice);

// Reports any failed write so far. A closed pipe is no error.
MUST_CHECK Error *output_flush(FILE *stream, const char *name);

typedef Error *OutputWriter(FILE *stream, const void *context);

// Runs `write` on the file, or on stdout for "-". An existing file is replaced only by a whole
// new one, and a trace never.
MUST_CHECK Error *output_to_file(const char *path, OutputWriter *write, const void *context);

// The same for a slice as a pprof profile.
MUST_CHECK Error *output_pprof(const char *path, const Slice *slice);

// Before the work is done: such a profile is not for a terminal.
MUST_CHECK Error *output_check_pprof_path(const char *path);

// --format table|csv|json, for a TextFormat.
extern const Option format_options[];

// --syntax att|intel, for a Syntax.
extern const Option syntax_options[];
