// The lines of a replay: the selected calls in order of time, each leaf as one line.
//
// Whether a call is a leaf, or is shown at all, is known only later. So it keeps its place in a
// queue while the lines of other threads wait behind it. Once too many wait, it is opened as if it
// had callees; or, if it may yet be dropped, it gives up its place and comes late.
#pragma once

#include "profile/call_rules.h"
#include "profile/events.h"

typedef struct {
    uint64_t depth;    // the most levels, from the focus if there is one; 0 is any
    uint64_t min_time; // shorter calls are dropped
    TimeRange range;
    const Call *root; // if not NULL, only this call and those beneath it
} SequenceOptions;

typedef enum {
    LINE_END,
    LINE_PAUSE, // no line: much was read, up to `end`; the caller may want to flush, or to give up
    LINE_OPEN,
    LINE_CLOSE,
    LINE_LEAF,
} CallLineKind;

typedef struct {
    CallLineKind kind;
    uint32_t level;   // the shown calls around it
    uint32_t counted; // the least SequenceOptions.depth that shows it
    Call call;
    uint64_t end; // this and the next are not known on an opening line
    CallOutcome outcome;
    Bytes arguments, result; // good until the next line
} CallLine;

static inline uint64_t call_line_time(const CallLine *line)
{
    return line->kind == LINE_CLOSE ? line->end : line->call.start;
}

// The calls inside which a thread ended, whatever the selection.
enum { MOST_LAST_CALLS = 64 };

typedef struct {
    uint64_t time; // of its last entry or return
    uint32_t thread, depth;
    IdVector functions; // the innermost first, and at most MOST_LAST_CALLS
} LastStack;

typedef struct Sequence Sequence;

// The rules, and the root, must outlive the sequence and its copies.
MUST_CHECK Error *sequence_open(EventSource *source, const CallRules *rules,
                                const SequenceOptions *options, Sequence **sequence);
void sequence_release(Sequence **released);

MUST_CHECK Error *sequence_next(Sequence *sequence, CallLine *line);

// As EventSourceType.copy.
MUST_CHECK Error *sequence_copy(const Sequence *sequence, Sequence **made, size_t *size);

// Empty unless the thread has ended inside calls.
const LastStack *sequence_last_stack(const Sequence *sequence, uint32_t lane);
