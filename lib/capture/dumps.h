// Decides when a recording that serves the gperftools interface is due to be written out: at the
// program's requests, as its heap passes the set sizes, and for CPU time every so often.
#pragma once

#include "abi/gperftools.h"
#include "capture/recorder.h"

// How far the heap goes between dumps; 0 for never.
typedef struct {
    uint64_t allocated, freed, in_use, ns;
} DumpIntervals;

typedef struct {
    uint32_t number;                 // of a heap profile's file
    bool is_text;                    // it goes to the visitor, and not to a file
    char label[MEETING_LABEL_SIZE];  // of its moment in the trace; empty for all there is
    char reason[MEETING_LABEL_SIZE]; // empty if it is not worth telling
    int visitor;                     // who waits for it, or -1
} Dump;

typedef struct Dumps Dumps;

// Comes before the recorder's launch. The recorder must not take a step after dumps_destroy.
MUST_CHECK Error *dumps_create(Recorder *recorder, const GperftoolsOrder *order, pid_t pid,
                               DumpIntervals intervals, Dumps **dumps);
void dumps_destroy(Dumps *dumps);

GperftoolsAnswer dumps_describe(const Dumps *dumps);

// Records until the program stops the profiler or ends, and then finishes the trace. `attend` is
// called between drains.
typedef Error *DumpsAttendant(void *context);
MUST_CHECK Error *dumps_record(Dumps *dumps, DumpsAttendant *attend, void *context);

// The one that has been due longest, or NULL. The trace can be read up to it.
const Dump *dumps_next(const Dumps *dumps);

// Once that one has been written. `text` is a descriptor, if it was to be text.
void dumps_complete(Dumps *dumps, int text);

// Once none is left: answers the program, if it stopped the profiler. It waits on until
// dumps_destroy.
void dumps_answer_stop(const Dumps *dumps);
