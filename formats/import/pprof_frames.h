// Turns a pprof file's mappings, functions and locations into the profile's frames.
#pragma once

#include "formats/import/pprof_message.h"

typedef struct {
    FrameSpan *spans; // by location: its run of `frames`, outermost first
    IdVector frames;
} PprofFrames;

MUST_CHECK Error *pprof_frames_make(PprofFrames *made, PprofMessage *message);
void pprof_frames_free(PprofFrames *made);
