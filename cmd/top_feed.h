// The recorder behind `dprof top`. It is a process of its own, so that neither naming nor a stopped
// browser makes it lose samples, and it ends with the browser. On request it writes its latest
// stretch into one of two nameless files, while the browser shows the other.
#pragma once

#include "capture/recorder.h"

typedef struct {
    pid_t recorder;
    int channel; // readable when there is an answer
    int files[2];
    unsigned shown; // which of them; answers go to the other
} Feed;

#define NO_FEED ((Feed){.channel = -1, .files = {-1, -1}})

// Returns once the recording has begun.
MUST_CHECK Error *feed_open(Feed *feed, RecordOptions *options);
void feed_close(Feed *feed);

// The answer comes at the recorder's first chance from `time` on, or as the process ends.
void feed_ask(const Feed *feed, uint64_t time);

// Waits for the answer. Once the process has ended, every answer is the same.
MUST_CHECK Error *feed_receive(const Feed *feed, bool *has_ended);
