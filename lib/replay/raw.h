// A whole trace summed up, before any name is known. Segments are merged, so its size follows the
// distinct stacks and not the samples. Private to lib/replay.
#pragma once

#include "formats/trace/reader.h"
#include "profile/timed_values.h"
#include "replay/call_index.h"
#include "replay/heap_sites.h"
#include "replay/merged_names.h"
#include "replay/raw_calls.h"

typedef struct {
    uint64_t start, size;
    StringId name, owner; // in the profile
} RawSymbol;

typedef struct {
    BuildId build_id;
    uint64_t kind, path; // a TraceModuleKind and a StringId
    uint64_t version;    // what else tells it from another of that path
} RawModuleKey;

typedef struct {
    RawModuleKey key;
    ObjectIdentity identity;
    TraceMapping mapping; // the first, widened to cover the later ones
    TABLE(RawSymbol) symbols;
    Bytes packed_names;
    MergedNames merged_names; // in its place, for a folder
    size_t frame_count;
} RawModule;

typedef struct {
    uint32_t module, role;
    StringId name;
} RawAttachmentKey;

typedef struct {
    RawAttachmentKey key;
    Buffer contents;
    uint64_t size, modified;
} RawAttachment;

typedef struct {
    uint64_t offset, module;
} RawFrame;

typedef struct {
    StackNode node;
    uint32_t cut; // the TraceMarker at its root, or 0
} RawStack;

typedef struct {
    uint32_t stack;
    uint32_t thread, metric; // in the profile
    uint32_t is_base;        // 0 or 1
} RawSampleKey;

typedef struct {
    RawSampleKey key;
    int64_t weight, count;
} RawSample;

typedef struct {
    TABLE(RawModule) modules;
    TABLE(RawFrame) frames;
    TABLE(RawStack) stacks; // 0 is the empty one
    TABLE(RawSample) samples;
    TABLE(RawAttachment) attachments;
    TimedValues timed;
    HeapSites heap;
    RawCalls calls;
    CallIndex call_index; // only `with_events`
    Window window;        // set before reading
    size_t symbol_count, attached_size;
    uint64_t recorded_size; // the bytes of the file before any supplement
    uint64_t folder_size;   // of the files of a folder that have been opened
    uint64_t covered;       // how much of window.clock was recorded
    size_t segment_count;
    TABLE(uint64_t) note_shapes;
    bool has_code;

    // Of the whole recording, whatever the time range:
    bool has_end, reached_size, is_live;
    TraceEnding ending;
    uint64_t flags, stack_bytes, lost_changes, other_losses;
    uint64_t sampled_cpu;
    uint64_t lost_switches;
    bool has_wall;
    uint32_t wall_metric;
    uint64_t cuts[TRACE_LAST_CUT + 1];     // samples, by TraceMarker
    int64_t heap_cuts[TRACE_LAST_CUT + 1]; // the same in allocated bytes
    History history;
} RawProfile;

// Threads, metrics, notes and the facts of the recording go straight into the profile.
MUST_CHECK Error *raw_read(RawProfile *raw, TraceReader *reader, const ReplayOptions *options,
                           Profile *profile);

// The same from a source, in whose place it may put a seekable copy.
MUST_CHECK Error *raw_read_file(RawProfile *raw, Source *source, const ReplayOptions *options,
                                Profile *profile);
MUST_CHECK Error *raw_read_folder(RawProfile *raw, const char *path, const ReplayOptions *options,
                                  Profile *profile);
void raw_free(RawProfile *raw);

// Before the first item, and after the last, once the profile has its duration.
MUST_CHECK Error *raw_start(RawProfile *raw, const ReplayOptions *options);
MUST_CHECK Error *raw_finish(RawProfile *raw, Profile *profile);
bool raw_has_measurements(const RawProfile *raw, const Profile *profile);

// Fails if that is more than the input can honestly define. Of a pipe, only `bytes_read` is known.
MUST_CHECK Error *raw_check_expansion(const RawProfile *raw, const Profile *profile,
                                      uint64_t entries, uint64_t bytes_read);

MUST_CHECK Error *raw_add_sample(RawProfile *raw, RawSampleKey key, uint64_t weight);
MUST_CHECK Error *raw_add_heap_change(RawProfile *raw, Sample key, const TraceHeapChange *change,
                                      uint64_t time, Profile *profile);
MUST_CHECK Error *raw_add_frame(RawProfile *raw, RawFrame frame, uint32_t *id);
