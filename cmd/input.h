// The options that every reading command shares, and the loading that they govern.
#pragma once

#include "cmd/base_time.h"
#include "cmd/options.h"
#include "profile/comparison.h"
#include "replay/replay.h"

typedef enum { ROOTS_NONE, ROOTS_THREAD, ROOTS_PROCESS } TaskRoots;

// The first member of each reading command's options.
typedef struct {
    const char *path, *metric, *base_path;
    BaseTime base_time;
    TimeRange base_span; // the base's ReplayOptions.folder_span
    bool normalize, has_tolerance;
    double tolerance_percent;
    Filter filter;
    TaskRoots roots;
    ReplayOptions replay;
    bool no_debuginfod, shows_progress_at_once, hides_progress;
} InputOptions;

extern const Option trace_options[], selection_options[], base_options[], comparison_options[],
    symbol_options[], server_options[];

// --by thread|process and --fold-recursion, for the commands that show whole stacks.
extern const Option stack_options[];

// The last entries of a reading command's groups, without and with --base.
// clang-format off
#define NAME_OPTION_GROUPS {"Finding names", symbol_options}, {NULL, server_options}
#define ONE_TRACE_OPTION_GROUPS \
    {"Selection", trace_options}, {NULL, selection_options}, NAME_OPTION_GROUPS
#define INPUT_OPTION_GROUPS \
    ONE_TRACE_OPTION_GROUPS, {"Comparing", base_options}, {NULL, comparison_options}
// clang-format on

static inline bool input_has_base(const InputOptions *options)
{
    return options->base_path || options->base_time.text;
}

// A Command's `release`, where the InputOptions are all that needs it.
void input_options_release(void *options);

typedef struct {
    Profile profile;
    Slice slice;
} Input;

// With NAMES_ONLY and --no-inline, no debug information is read.
typedef enum { NAMES_ONLY, NAMES_AND_LINES, NAMES_LINES_AND_CODE } InputDetail;

// Fills a zeroed profile; input_load also selects from it.
MUST_CHECK Error *input_read(Profile *profile, InputOptions *options, InputDetail detail);
MUST_CHECK Error *input_load(Input *input, InputOptions *options, InputDetail detail);
void input_free(Input *input);

// Refuses a metric, name or time that the profile lacks, as input_load does. Gives the metric.
MUST_CHECK Error *input_check(const Profile *profile, const InputOptions *options,
                              uint32_t *metric);

// Runs a reader of one's own on a zeroed profile, with progress and with the servers at hand.
typedef Error *InputReader(void *context, const ReplayOptions *replay, Profile *profile);
MUST_CHECK Error *input_read_with(Profile *profile, InputOptions *options, InputReader *read,
                                  void *context);
