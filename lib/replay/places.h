// Names addresses that come from elsewhere than a trace, just as a trace's are named.
#pragma once

#include "object/names.h"
#include "replay/replay.h"

typedef struct {
    StringId path; // in the profile
    BuildId build_id;
    uint64_t start, limit, file_offset;
    bool is_program;
} MappedFile;

// In a caller, the offset lies inside the call instruction.
typedef struct {
    uint64_t offset; // in the file
    uint64_t file;   // an index into `files`
} Place;

// Zeroed is empty.
typedef struct {
    VECTOR(MappedFile) files;
    TABLE(Place) places;
    FrameSpan *spans; // by place, once named: its run of `frames`, outermost first
    IdVector frames;  // the profile's
} Places;

void places_free(Places *places);

// Adds the modules, functions and frames to the profile. A file without a build ID is taken as it
// is found, with a note if it is newer than `written_ns`, which is 0 if unknown.
MUST_CHECK Error *places_name(Places *places, const ReplayOptions *options, uint64_t written_ns,
                              Profile *profile);
