// The one way from a trace to a profile.
#pragma once

#include "base/progress.h"
#include "object/object.h"
#include "profile/moments.h"
#include "replay/source.h"

typedef struct {
    TimeRange time;
    MomentNames moments; // in place of `time`; with any, the trace is read twice
    TimeRange clock;     // in place of both, in ns since 1970
    // Recording.folder_span of an earlier reading. `time` and moments then mean what they did
    // there, though files have come and gone.
    TimeRange folder_span;
    // Traces that are open, in order of their starts. The path then only names them in messages.
    const struct FolderFiles *held_files;
    ObjectSearch search;
    const char *kallsyms;        // a file that names the kernel, in place of the trace's symbols
    TimeDetail times;            // whether to make the metrics' timelines
    bool with_lines;             // and with inlined functions
    bool lines_of_programs_only; // libraries then go without
    bool with_code;              // keep the files and sources of a packed trace
    bool prefers_files;          // to its packed names
    bool with_events;            // make Profile.events; a pipe is then copied to a file
    bool skips_call_sums;        // leave the timed calls out of the metrics
    bool is_live;                // it goes without saying that only the last stretch is there
    ProgressReport *progress;    // may be NULL
    void *progress_context;
} ReplayOptions;

// Fills a fresh profile from a trace. Damage ends the reading with a note, and is
// an error only if nothing comes before it.
MUST_CHECK Error *replay_source(Source *source, const ReplayOptions *options, Profile *profile);

// The same from a path, or "-".
MUST_CHECK Error *replay_trace(const char *path, const ReplayOptions *options, Profile *profile);

// The same from the files that an agent keeps in a folder. It opens only those in the range of
// time, and one that it cannot read gets a note. The profile has no events and no packed code.
MUST_CHECK Error *replay_folder(const char *path, const ReplayOptions *options, Profile *profile);
