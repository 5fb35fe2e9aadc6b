// The one model that every view reads: stacks x threads, with a column of values per metric.
//
//   Sample --> Thread --> Process
//     `--> StackNode --> StackNode ... --> the root, node 0
//            `--> Frame --> Function --> Module
//
// Everything refers by index into tables that the profile owns. Strings are raw bytes from the
// target: every output escapes them.
#pragma once

#include "base/buffer.h"
#include "base/strings.h"
#include "base/table.h"
#include "base/units.h"
#include "profile/calls.h"
#include "profile/heap.h"
#include "profile/syscalls.h"
#include "profile/timeline.h"

typedef enum {
    MODULE_NONE, // of made-up frames such as [truncated]
    MODULE_PROGRAM,
    MODULE_LIBRARY,
    MODULE_KERNEL,
    MODULE_JIT,
} ModuleKind;

typedef struct {
    ModuleKind kind;
    StringId path, name;
    StringId build_id; // lowercase hex
    // Where it was first mapped: the address of a frame is start + (Frame.offset - file_offset).
    uint64_t start, limit, file_offset;
    StringId symbols;    // where its names came from, such as ".symtab"
    StringId debug_file; // where its lines came from
    StringId advice;     // why names are missing, and the remedy
    // For finding its file again; it lies in Profile.arena. NULL where there is no file.
    const struct ObjectIdentity *identity;
} Module;

// What tells functions apart, so that overloads and namesakes in other files stay distinct.
typedef struct {
    uint32_t module;
    StringId signature; // the name with its parameter list, where the language has one
    StringId file;      // of the declaration
    uint32_t line;
} FunctionKey;

typedef struct {
    FunctionKey key;
    StringId name;   // demangled, without parameters
    StringId label;  // for lists: the name, with what sets it apart from namesakes in its module
    StringId symbol; // as the linker knows it, if that differs from the name
    bool unnamed;    // the name is made from an address
} Function;

// One function at one address. Inlining gives an address several frames, the outermost of which is
// not `inlined`. In a caller, the address lies inside the call instruction.
typedef struct {
    uint64_t
        offset; // in the module's file; the address itself where there is no file; 0 if unknown
    uint32_t function;
    StringId file;
    uint32_t line;
    uint32_t inlined; // 0 or 1; wide, because a key holds no padding
} Frame;

// A stack is its innermost node. A parent's index is always lower than its child's.
typedef struct {
    uint32_t parent, frame;
} StackNode;

enum { STACK_ROOT = 0 };

// Ids come back into use and exec starts a new program, so the start time is part of identity.
typedef struct {
    uint64_t id, start_time;
} TaskKey;

typedef struct {
    TaskKey key;
    StringId name;
} Process;

enum { LONGEST_TASK_NAME = 15 }; // the kernel cuts longer ones

// A thread that takes another name counts anew, since pools name their threads by the job in hand.
typedef struct {
    TaskKey key;
    StringId name;
    uint32_t process;
    bool in_base; // see comparison.h
    bool is_idle; // see waits.h
} Thread;

typedef struct {
    uint32_t stack, thread;
} Sample;

typedef struct {
    StringId name;
    Unit unit;
    uint64_t frequency;     // samples a second, if it was sampled by frequency
    uint64_t period;        // the value of one sample, if that is fixed
    uint64_t sample_count;  // recorded events behind the values
    VECTOR(int64_t) values; // by sample; may be shorter, the rest being 0
    Timing timing;
    VECTOR(TimedValue) timeline; // in order of time
    HeapMetric heap;
    CallMetric calls;
    bool is_wall; // wall or off-cpu: measured, and not counted in samples
    bool is_of_syscalls;
    bool is_estimated; // of the heap: scaled up from samples
    double grain;      // of the heap: about what one sample stands for, or 0 if it is exact
    bool in_base;
    uint64_t base_sample_count;
    double base_grain;
    double drift; // the ratio to the base that most functions share; see comparison.h
} Metric;

// The metric that counts the samples of the first one.
#define SAMPLES_METRIC "samples"

#define WALL_METRIC "wall"
#define OFF_CPU_METRIC "off-cpu"

// A point of the recording. Zeroed is its end, where each process keeps what it had as it ended.
typedef struct {
    bool is_set;
    uint64_t time; // from the start
    StringId name; // such as 'loaded', with its quotes; 0 for a plain time
} Moment;

// The stretch of the recording that the values are of.
typedef struct {
    Moment from, to; // `from` is not set for the start
    uint64_t peak_time;
    TimeRange clock; // in ns since 1970, for a folder or a range by the clock; otherwise zeroed
} Stretch;

// The profile that this one is compared with; see comparison.h.
typedef struct {
    bool is_present, is_normalized;
    Moment since; // if it is set, the base is the same recording up to then
    StringId path;
    bool is_imported;
    uint64_t start_unix_ns;
    TimeRange clock;                      // as in its Stretch
    double deviations, tolerance_percent; // what a change must exceed
    double count_tolerance_percent;       // the same for counts of calls
} Base;

// Facts about the recording as a whole. The selection does not change them.
typedef struct {
    StringId path;   // of the file that was read
    StringId format; // of another tool's file, which tells only some of the rest; 0 for a trace
    StringId default_metric; // if such a file names one
    StringId command;        // quoted as for a shell
    StringId host, kernel, architecture, recorder;
    uint32_t format_version;
    uint64_t file_size;
    uint64_t file_count;   // that were read from a folder; 0 for anything else
    TimeRange folder_span; // by the clock: the files that its times refer to
    uint64_t start_unix_ns, duration_ns, paused_ns;
    uint64_t dropped_ns; // what was recorded before the start, and not kept
    double gap_share;    // of a time that was chosen by the clock: what was not recorded
    uint64_t samples, lost, truncated, throttled;
    bool complete;       // the recorder finished and nothing is damaged
    bool lacks_times;    // of an imported file: it has only sums
    bool lacks_mappings; // its modules are only names, which lead to no binary
    bool by_ptrace;      // time in the kernel then counts for the code that called it
    bool kernel_sampled; // time in the kernel is in the profile
    bool has_ended;      // the target, while it was recorded
    bool exited;         // and its status is known
    bool killed;         // by a signal
    int exit_status;     // 128+N for signal N
    uint64_t user_ns, system_ns, peak_rss;
    StringId unsampled_note; // if much of that time has no samples, the note that says so
} Recording;

// A source file that came with the trace. Its bytes lie in Profile.arena.
typedef struct {
    StringId name;
    Bytes contents;
    uint64_t modified;
} PackedSource;

// The metrics that a note bears on.
typedef enum { TOPIC_ANY, TOPIC_SAMPLES, TOPIC_HEAP, TOPIC_CALLS, TOPIC_SYSCALLS } NoteTopic;

typedef struct {
    StringId text;
    NoteTopic topic;
} Note;

typedef struct {
    Strings strings;
    Arena arena;
    VECTOR(Module) modules;
    TABLE(Function) functions;
    TABLE(Frame) frames;
    TABLE(StackNode) stacks;
    TABLE(Process) processes;
    TABLE(Thread) threads;
    TABLE(Sample) samples;
    VECTOR(Metric) metrics;
    VECTOR(PackedSource) sources;
    Recording recording;
    Heap heap;
    Calls calls;
    struct EventSource *events; // see events.h; NULL unless they were asked for, and there are some
    VECTOR(Snapshot) snapshots;
    Stretch stretch;
    uint64_t time_step; // of the metrics' timelines, from stretch.from; 0 if they are exact
    Base base;
    IdVector label_ranks; // by function, as far as they were labelled; equal labels rank alike
    VECTOR(Note) notes;   // what was lost or not seen, each with its remedy
} Profile;

// What tells a function from all others, in any profile that is read from one trace.
typedef struct {
    const char *signature, *module, *file;
    uint32_t line;
} FunctionName;

// The module of made-up frames, present in every profile.
enum { MODULE_ID_NONE = 0 };

// The root of every stack whose outer frames are missing.
#define TRUNCATED_NAME "[truncated]"

// Code that is in no known module.
#define UNKNOWN_NAME "[unknown]"

// The root of wall time whose stack is not known.
#define NOT_SEEN_NAME "[stack not seen]"

// Given the trace's path.
#define NO_TIMES_MESSAGE "%s does not tell when its samples were taken"
#define NO_HEAP_MESSAGE "%s holds no allocations; record with --heap"

MUST_CHECK Error *profile_init(Profile *profile);
void profile_free(Profile *profile);

// Finds the metric of that name, or adds it.
MUST_CHECK Error *profile_add_metric(Profile *profile, const char *name, Unit unit, uint32_t *id);

// Finds the function with that key, or adds this one.
MUST_CHECK Error *profile_add_function(Profile *profile, const Function *function, uint32_t *id);

// Finds the thread with that key, name and process, or adds this one.
MUST_CHECK Error *profile_add_thread(Profile *profile, const Thread *thread, uint32_t *id);

// A frame that stands for no code, such as [truncated] or a thread's name.
MUST_CHECK Error *profile_add_marker(Profile *profile, const char *name, uint32_t *frame);

MUST_CHECK Error *profile_add_stack(Profile *profile, uint32_t parent, uint32_t frame,
                                    uint32_t *stack);
MUST_CHECK Error *profile_add_value(Profile *profile, Sample sample, uint32_t metric,
                                    int64_t value);
MUST_CHECK PRINTF_LIKE(2) Error *profile_add_note(Profile *profile, const char *format, ...);
MUST_CHECK PRINTF_LIKE(3) Error *profile_add_note_on(Profile *profile, NoteTopic topic,
                                                     const char *format, ...);

// Frees what only adding stacks needs, which is most of their memory. Adding one builds it again.
void profile_drop_stack_index(Profile *profile);

// Gives namesakes their labels. Call it once all functions are in.
MUST_CHECK Error *profile_label_functions(Profile *profile);

// A label depends on which namesakes there are. This gives the functions of a profile that was
// read from part of a trace the labels that they have in all of it.
MUST_CHECK Error *profile_label_as_in(Profile *part, const Profile *whole);

// The metric of that name, or for NULL the default: wall or syscalls, the first, or where there are
// no samples time, alloc-bytes or calls. With a base, only those that both have count. The error
// lists the choices, and leaves *id as it was.
MUST_CHECK Error *profile_find_metric(const Profile *profile, const char *name, uint32_t *id);

// False for another tool's file that does not say in which threads its samples were.
bool profile_tells_tasks(const Profile *profile);

// NULL if the profile lacks it.
const Metric *profile_call_metric(const Profile *profile, CallMetric kind);

static inline const char *profile_text(const Profile *profile, StringId id)
{
    return strings_get(&profile->strings, id);
}

static inline const Function *profile_function(const Profile *profile, uint32_t function)
{
    return &profile->functions.items[function];
}

static inline const char *profile_label(const Profile *profile, uint32_t function)
{
    return profile_text(profile, profile_function(profile, function)->label);
}

// As strcmp of the labels, but mostly without reading them.
static inline int profile_compare_labels(const Profile *profile, uint32_t a, uint32_t b)
{
    const IdVector *ranks = &profile->label_ranks;
    return LARGER(a, b) < ranks->count
               ? COMPARE(ranks->items[a], ranks->items[b])
               : strcmp(profile_label(profile, a), profile_label(profile, b));
}

static inline const Module *profile_module_of(const Profile *profile, uint32_t function)
{
    return &profile->modules.items[profile_function(profile, function)->key.module];
}

static inline int64_t metric_value(const Metric *metric, uint32_t sample)
{
    return sample < metric->values.count ? metric->values.items[sample] : 0;
}

static inline bool note_bears_on(const Note *note, const Metric *metric)
{
    NoteTopic own = metric->is_of_syscalls ? TOPIC_SYSCALLS
                    : metric->heap         ? TOPIC_HEAP
                    : metric->calls        ? TOPIC_CALLS
                                           : TOPIC_SAMPLES;
    return note->topic == TOPIC_ANY || note->topic == own;
}

static inline TimeRange recording_on_clock(const Recording *recording)
{
    return (TimeRange){recording->start_unix_ns, recording->start_unix_ns + recording->duration_ns};
}

// The signal that the target died of, or 0.
static inline int recording_signal(const Recording *recording)
{
    enum { SIGNAL_STATUS = 128, LAST_SIGNAL = 64 };
    int signal = recording->exit_status - SIGNAL_STATUS;
    return recording->killed && signal > 0 && signal <= LAST_SIGNAL ? signal : 0;
}

// The texts are the profile's.
FunctionName profile_function_name(const Profile *profile, uint32_t function);
bool profile_function_is(const Profile *profile, uint32_t function, const FunctionName *name);

// Empty if the trace did not bring it.
PackedSource profile_packed_source(const Profile *profile, const char *name);

// Over all samples, the base's too.
int64_t metric_total(const Metric *metric);

static inline bool sample_is_of_base(const Profile *profile, uint32_t sample)
{
    return profile->base.is_present &&
           profile->threads.items[profile->samples.items[sample].thread].in_base;
}

// Values come from files, so sums wrap rather than overflow.
static inline int64_t value_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}
