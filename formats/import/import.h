// What the readers of other tools' formats share: their interface, their limits, and the building
// of the profile.
#pragma once

#include "base/progress.h"
#include "object/object.h"
#include "profile/moments.h"

// dprof-formats(7) states these.
#define IMPORT_LARGEST_SIZE (UINT64_C(2) << 30) // after unpacking
enum {
    IMPORT_DEEPEST_STACK = 1 << 16, // frames, with the inlined ones
    IMPORT_MOST_NODES = 1 << 25,    // of the tree of stacks
    IMPORT_MOST_METRICS = 64,
    IMPORT_LONGEST_NAME = 1 << 16,
};

typedef struct {
    TimeRange time;
    bool by_clock;       // a time of day was chosen, which is refused
    MomentNames moments; // these are refused too
    TimeDetail times;    // whether to make the metrics' timelines
    const ObjectSearch *search;
    bool with_lines;          // and with inlined functions
    bool with_code;           // find the binaries even of functions that the file names
    ProgressReport *progress; // may be NULL
    void *progress_context;
} ImportOptions;

typedef struct {
    StringId path, build_id;
    uint32_t id; // the profile's
} ImportedModule;

typedef struct {
    Profile *profile;
    const ImportOptions *options;
    const char *name;    // of the input, for messages
    uint64_t written_ns; // when the input was made, as Unix time; 0 if unknown
    bool has_times;      // set by an importer that applies options->time and fills timelines
    TABLE(ImportedModule) modules;
} Import;

// Both functions get the whole input, unpacked, which is not empty and has no NUL after it.
// `read` fills in what the file tells of Profile.recording, and each Metric.sample_count if the
// file has it; 0 stands for unknown. The caller labels the functions afterwards.
typedef struct {
    const char *format; // as 'dprof info' shows it
    bool (*recognises)(Bytes input);
    Error *(*read)(Import *import, Bytes input);
} Importer;

void import_free(Import *import);

// "NAME, line 3: ..." and "NAME, offset 120: ...", around a cause that they consume. They pass
// NULL through, so they can wrap the calls below.
MUST_CHECK Error *import_at_line(const Import *import, size_t line, Error *cause);
MUST_CHECK Error *import_at_offset(const Import *import, size_t offset, Error *cause);

// The errors for input past the limits.
MUST_CHECK Error *import_too_large(const Import *import);
MUST_CHECK Error *import_check_depth(size_t frame_count);
MUST_CHECK Error *import_check_metrics(size_t count);

// For whatever takes memory, and compresses to next to nothing.
MUST_CHECK Error *import_check_entries(const Import *import, uint64_t count);

// Cheap enough to call for every few thousand records.
void import_show_progress(const Import *import, size_t done, size_t size);

// Finds or adds. One with the name and unit of a metric of the heap is treated as such. The first
// is the default, unless Recording.default_metric is set.
MUST_CHECK Error *import_add_metric(Import *import, const char *name, Unit unit, uint32_t *id);

// Once the values are in. `interval` is the mean bytes between samples, or 0 if unknown.
void import_describe_heap(Import *import, uint64_t interval);

// Zeroes stand for what the file does not tell.
typedef struct {
    uint64_t pid, tid;
    StringId process_name, name;
} ImportedThread;

MUST_CHECK Error *import_add_thread(Import *import, ImportedThread thread, uint32_t *id);

// Takes a name from the input.
MUST_CHECK Error *import_add_text(Import *import, Bytes text, StringId *id);

// Finds the module with that path and build ID, or adds this one. Its name defaults to the last
// part of its path.
MUST_CHECK Error *import_add_module(Import *import, Module module, uint32_t *id);

// Lets that find the modules that were added to the profile in another way.
MUST_CHECK Error *import_adopt_modules(Import *import);

// A function that the file names itself. Only `name` is needed.
typedef struct {
    StringId name; // a mangled one is demangled, and a parameter list goes to the signature
    uint32_t module;
    StringId file; // of the declaration
    uint32_t line;
    bool unnamed;
    bool keeps_suffix; // the name may be Go's, where ".cold" or ".clone" is no compiler's doing
} ImportedFunction;

MUST_CHECK Error *import_add_function(Import *import, const ImportedFunction *source,
                                      uint32_t *function);

// Fails if a stack of this depth, or the tree so far, is past its limit.
MUST_CHECK Error *import_check_stacks(const Import *import, uint64_t depth);

// The stack of these frames, the outermost first.
MUST_CHECK Error *import_add_stack(Import *import, const IdVector *frames, uint32_t *stack);
