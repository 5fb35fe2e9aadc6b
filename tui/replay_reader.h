// Goes to and fro in a sequence of calls, which can itself only be read forwards. Lines are known
// by their numbers, from 0. A key stops any long read.
#pragma once

#include "profile/sequence.h"
#include "profile/trail.h"
#include "tui/app.h"

#define NO_LINE UINT64_MAX

// The lines of one thread after `first` and up to `last` are out of sight.
typedef struct {
    uint64_t first, last;
    uint32_t lane;
    bool is_solid; // no other thread has a line among them, so they need not be read
    uint64_t end;
    char *closing; // the text of the last line
} Fold;

typedef struct {
    Sequence *sequence;
    uint64_t number; // of its next line
    uint64_t work;   // a measure of the reading that led here
} ReplayPlace;

typedef struct {
    App *app;
    CallRules rules;
    Trail trail; // of places
    ReplayPlace place;
    VECTOR(Fold) folds;
    uint64_t known; // how many lines have been seen
    bool is_whole;  // those are all
    uint64_t time;  // how far the reading has come
    uint64_t began, last_told;
    bool is_stopped, is_telling;
} ReplayReader;

// Starts again from the first line, with no folds. `depth` is as in SequenceOptions.
MUST_CHECK Error *replay_reader_start(ReplayReader *reader, App *app, uint64_t depth);
void replay_reader_free(ReplayReader *reader);

// Comes before what one key asks for, and lets a stopped reader go on.
void replay_reader_resume(ReplayReader *reader);

// It sets *is_it to choose the line.
typedef Error *LineTest(void *context, uint64_t number, const CallLine *line, bool *is_it);

typedef struct {
    LineTest *test; // NULL chooses any
    void *context;
    bool sees_folded; // but for the lines of solid folds
} LineSearch;

// The first line from `from` and before `to` that is chosen. Here and below, *found is NO_LINE if
// there is none, or if the reader was stopped.
MUST_CHECK Error *replay_find(ReplayReader *reader, LineSearch search, uint64_t from, uint64_t to,
                              uint64_t *found);

// Going back from before `to`, the `count`th that is chosen; or the earliest, if there are fewer.
MUST_CHECK Error *replay_find_back(ReplayReader *reader, LineSearch search, uint64_t to,
                                   size_t count, uint64_t *found);

// The fold that starts at that line, or NULL.
Fold *replay_fold_at(const ReplayReader *reader, uint64_t number);
void replay_unfold(ReplayReader *reader, Fold *fold);
