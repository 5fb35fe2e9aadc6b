// Finds and reads source files, each once. Private to lib/annotate.
#pragma once

#include "annotate/annotate.h"

typedef struct {
    StringId name;    // as in the debug information
    const char *path; // where it was found; the name, if it was not
    Buffer contents;
    IdVector line_starts;
} SourceFile;

// Start with the first five set.
typedef struct {
    Annotation *annotation; // gets the texts, and notes on files that are missing or newer
    const ObjectSearch *search;
    uint64_t built; // when the binary was, or 0
    bool is_quiet;  // no source is shown, so none of those notes is due
    const Profile *profile;
    TABLE(SourceFile) files;
    size_t missing_count;
} Sources;

void sources_free(Sources *sources);

// The file is good until the next call.
MUST_CHECK Error *sources_open(Sources *sources, const char *name, const SourceFile **file);

// Sets the row's file and line, and with `with_text` its text, in which tabs are expanded.
MUST_CHECK Error *sources_fill_row(Sources *sources, const char *name, uint32_t line,
                                   bool with_text, AnnotationRow *row);
