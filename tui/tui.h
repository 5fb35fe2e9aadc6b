// The interactive browser.
#pragma once

#include <stdio.h>

#include "annotate/annotate.h"
#include "profile/moments.h"
#include "profile/slice.h"

// A recording in progress, which brings a new trace now and then. Each call gets the session's
// context, and each piece of news is received, perhaps loaded, and settled.
typedef struct {
    int descriptor; // readable when there is news
    bool has_ended;
    Error *(*receive)(void *context, bool *is_last);
    Error *(*load)(void *context, TimeRange time, MomentNames moments, Profile *profile);
    void (*settle)(void *context, bool is_shown);
    Error *(*save)(void *context, const char *path); // the trace that is shown
} TuiFeed;

// What the browser needs from the command, which alone knows about files.
typedef struct {
    Profile *profile; // replaced in place when the time range changes
    Slice *slice;
    const Filter *filter; // the command line's; the browser adds to it
    TimeRange time;
    MomentNames moments;
    AnnotateOptions annotate;
    bool color, unicode;
    FILE *keyboard, *display;

    void *context;
    // Fills a zeroed profile. It may show progress on the cursor's line.
    Error *(*load)(void *context, TimeRange time, MomentNames moments, Profile *profile);
    // Writes what `dprof info` would.
    Error *(*describe)(void *context, const Slice *slice, FILE *stream);
    TuiFeed *feed; // NULL for a finished trace
} TuiSession;

// Runs until the user quits, and leaves the terminal as it was, also after an error. If a signal
// asked it to end, *signal_number is that signal.
MUST_CHECK Error *tui_run(TuiSession *session, int *signal_number);

// The keys, as the help screen and the manual list them: "section<TAB>keys<TAB>meaning" a line.
void tui_list_keys(FILE *stream);
