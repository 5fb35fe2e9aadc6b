// Between the runtime's gperftools interface and the recorder that it starts for each profile.
//
// The recorder is `dprof GPERFTOOLS_COMMAND`. On its standard input, a socket, it gets an order
// from the process to record, and answers. Later requests come to its meeting socket.
#pragma once

#include <limits.h>

#include "abi/meeting.h"

#define GPERFTOOLS_COMMAND "--for-gperftools"

typedef struct {
    uint64_t magic; // SESSION_MAGIC
    uint32_t is_heap;
    uint32_t removes_old_dumps;
    uint32_t dump_count; // the numbering goes on from an earlier profile's
    char name[PATH_MAX]; // of the CPU profile, or the prefix of the heap's
} GperftoolsOrder;

// Further kinds of MeetingRequest. After the last two the recorder ends, and so hangs up.
typedef enum {
    GPERFTOOLS_STATE = 16,
    GPERFTOOLS_DUMP, // the label is the reason; the answer comes once the file is written
    GPERFTOOLS_TEXT, // the answer is only a descriptor, of the heap profile as text
    GPERFTOOLS_STOP,
    GPERFTOOLS_EXIT,
} GperftoolsRequestKind;

typedef struct {
    char recording[MEETING_LONGEST_NAME]; // empty if it failed to start, and has said why
    uint32_t dump_count;
    uint64_t samples;
} GperftoolsAnswer;
