// Writes the events of a Chrome trace one by one, and the names of the threads that had any.
#pragma once

#include <stdio.h>

#include "formats/export/export.h"

// A row of the viewer. The slices of one must nest, so where a thread has calls, its samples go to
// a second row with an id of its own.
typedef struct {
    uint32_t thread;
    bool is_second;
} ChromeRow;

typedef struct {
    TaskIds ids;
    ChromeRow row; // the latest, as a thread may change its name
} ChromeTrack;

typedef struct {
    FILE *stream;
    const Profile *profile;
    Buffer out;
    TABLE(ChromeTrack) tracks;
    Strings names; // as JSON
    IdVector name_of_function;
    bool has_events;
} ChromeEvents;

void chrome_events_free(ChromeEvents *events);

// Each leaves its event open in `out`, for more fields. `time` is in ns.
MUST_CHECK Error *chrome_begin_on_row(ChromeEvents *events, char phase, ChromeRow row,
                                      uint64_t time, uint32_t function);
void chrome_begin_on_process(ChromeEvents *events, char phase, uint64_t pid, uint64_t time,
                             const char *name);

// Appends a field of text, after `before`.
void chrome_put_text(ChromeEvents *events, const char *before, const char *name, const char *text);

MUST_CHECK Error *chrome_end(ChromeEvents *events);

// A second row has `second_label` after its thread's name.
MUST_CHECK Error *chrome_write_names(ChromeEvents *events, const char *second_label);
