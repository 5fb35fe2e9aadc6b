// What the writers of other tools' formats are given, and what they share.
#pragma once

#include <stdio.h>

#include "profile/call_rules.h"
#include "profile/notes.h"

// How much of a call graph is drawn. The shares are of the whole selection.
typedef struct {
    uint64_t most_functions; // 0 is any number
    double least_percent, least_edge_percent;
} Pruning;

typedef struct {
    const Slice *slice;
    const Slice *live_bytes; // the same selection from the heap, or NULL
    const CallRules *rules;  // the same for Profile.events; NULL if they are not to be written
    Pruning pruning;
    Notes *notes; // a writer adds what its format could not hold
} Export;

typedef Error *ExportWriter(FILE *stream, const Export *export);

ExportWriter callgrind_write, chrome_write, dot_write, perf_script_write, speedscope_write;

// Writes the text and empties it. The stream keeps its own errors.
MUST_CHECK Error *export_emit(FILE *stream, Buffer *text);

// Replaces `path` with the nodes from `node` out to the outermost frame.
MUST_CHECK Error *export_find_path(const Slice *slice, uint32_t node, IdVector *path);

typedef struct {
    uint64_t pid, tid;
} TaskIds;

// Ids that tell the thread from all others. Those that an imported profile lacks are made up.
TaskIds export_ids_of(const Profile *profile, uint32_t thread);

// Whether the slice's values come from the same calls that the events tell of.
static inline bool export_has_events_for_metric(const Export *export)
{
    const Metric *metric = export->slice->metric;
    return export->rules && (metric->calls || metric->is_of_syscalls);
}
