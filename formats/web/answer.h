// Everything that the page asks for, whether a server answers or a file holds the answer.
#pragma once

#include "annotate/annotate.h"

// How the page starts.
typedef struct {
    const char *title; // NULL for the recorded command
    bool inverted;
} WebOptions;

// Answering may add to the profile, so answer one request at a time.
typedef struct {
    Profile *profile;     // read with TIMES_IN_STEPS, or it has no timelines
    const Filter *filter; // the command line's selection
    uint32_t metric;      // the first to show
    WebOptions options;
    AnnotateOptions annotate;
    bool without_code; // no source or machine code is to be given out
} WebSource;

// Both are decoded. A list of them ends in one whose key is NULL.
typedef struct {
    const char *key, *value;
} WebParameter;

// NULL if it is not there.
const char *web_parameter(const WebParameter *parameters, const char *key);

// Appends the answer to the page's load(name, parameters). An unknown name is an error with the
// code ENOENT. Functions and threads have the profile's ids in every answer.
//
// A source is of one stretch of time: for `time=FROM-TO`, the caller reads the trace again.
MUST_CHECK Error *web_answer(const WebSource *source, const char *name,
                             const WebParameter *parameters, Buffer *answer);
