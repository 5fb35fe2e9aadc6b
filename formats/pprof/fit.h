// Makes a profile fit a server's limits, with every total intact. Threads are merged. If that is
// not enough, lines and addresses go; and then the lightest branches, each into a frame of
// FOLDED_NAME under the caller that is kept.
#pragma once

#include "formats/pprof/writer.h"

#define FOLDED_NAME "[smaller stacks]"

typedef struct {
    size_t samples, bytes;
} PprofLimits;

typedef struct {
    bool lost_lines;
    double folded_percent; // the most, of any value
} PprofLoss;

// `profile` is the slice's, to which this adds the frame. No value may be negative. `plain` is
// replaced.
MUST_CHECK Error *pprof_encode_within(Profile *profile, const Slice *slice,
                                      const PprofLayout *layout, PprofLimits limits, Buffer *plain,
                                      PprofLoss *loss);
