// The kinds of line that 'perf script' prints, taken apart. What a line lacks is zero.
#pragma once

#include "base/buffer.h"

// "114b foo+0x22 (/opt/app)", and with -F +srcline a second line, "app.c:12".
typedef struct {
    uint64_t address;
    Bytes symbol, module, file;
    uint32_t line;
    bool inlined;
} PerfFrame;

// "my app 10740/10741 [003] 426.814276: 1001001 cpu-clock:u: ...", which starts a sample.
typedef struct {
    Bytes comm, event, rest;
    uint64_t pid, tid, time, period;
    bool has_time, has_period, is_name_alone;
} PerfHeading;

// The first is the surer sign, since only a heading has a time.
bool perf_parse_timed_heading(Bytes text, PerfHeading *heading);
bool perf_parse_untimed_heading(Bytes text, PerfHeading *heading);

// "my app 10741", which is a heading only if frames follow.
bool perf_parse_bare_heading(Bytes text, PerfHeading *heading);

bool perf_parse_frame(Bytes text, PerfFrame *frame);

// The frame at the end of a heading, where there is no call chain.
bool perf_parse_sole_frame(Bytes rest, PerfFrame *frame);

// Adds to the frame of the line before.
bool perf_parse_source(Bytes text, PerfFrame *frame);
