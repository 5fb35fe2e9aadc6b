// What a trace holds. dprof-trace(5) gives the bytes.
//
// A trace is a series of segments. Each starts with a header, and numbers its own metrics, modules,
// threads, functions, frames and stacks from 0 in the order of their records, so it can be read
// alone. Every number in an enum here is in users' files: add to them, never change them.
#pragma once

#include "base/buffer.h"
#include "base/units.h"

#define TRACE_DEFAULT_PATH "dprof.data"

enum {
    TRACE_VERSION = 1,
    TRACE_HEADER_SIZE = 20,
    TRACE_LARGEST_CHUNK = 64 << 20, // uncompressed
    TRACE_MOST_RANGES = 8,
};

typedef enum {
    TRACE_NOTHING = 0, // the reader's word for the end of the file
    TRACE_RECORDING = 1,
    TRACE_METRIC = 2,
    TRACE_MODULE = 3,
    TRACE_MAPPING = 4,
    TRACE_THREAD = 5,
    TRACE_FRAME = 6,
    TRACE_STACK = 7,
    TRACE_SAMPLE = 8,
    TRACE_SYMBOL = 9,
    TRACE_LOSS = 10,
    TRACE_NOTE = 11,
    TRACE_END = 12,
    TRACE_ATTACHMENT = 13,
    TRACE_HEAP = 14,
    TRACE_HEAP_CHANGE = 15,
    TRACE_RESIDENT = 16,
    TRACE_MARK = 17,
    TRACE_TRACING = 18,
    TRACE_FUNCTION = 19,
    TRACE_CALLS = 20,
    TRACE_CALL_COUNT = 21,
    TRACE_PATCHED = 22,
    TRACE_LEFT_OUT = 23,
    TRACE_CALLS_AHEAD = 24,
    TRACE_EARLIER = 25,
    TRACE_SYSCALLS = 30,
    TRACE_SYSCALL = 31,
} TraceKind;

enum {
    TRACE_KERNEL_SAMPLED = 1,
    TRACE_CHILDREN_LEFT_OUT = 2,
    TRACE_SUPPLEMENT = 4,   // the segment was added later, and is no part of the recording
    TRACE_WITHOUT_PERF = 8, // so time in the kernel counts for the code that called it
};

// What the recorder and the readers say without the first, given the time and its share.
#define TRACE_HIDDEN_KERNEL_NOTE                                                                \
    "%s of system time (%.0f%% of the CPU time) could not be sampled; to see into the kernel, " \
    "record as root or run 'sudo sysctl kernel.perf_event_paranoid=1'"

#define TRACE_SIZE_NOTE \
    "the recording ended early, at its size limit; raise --max-size, or keep the end with --last"

// The CPU time that the command had used as the segment began.
typedef struct {
    uint64_t user_time, system_time;
} TraceEarlier;

// The first record of every segment. All times in a trace are CLOCK_MONOTONIC, in ns.
typedef struct {
    uint64_t start_time, start_unix_time; // one moment, on both clocks
    uint64_t segment_time;
    uint64_t flags;
    uint64_t stack_bytes; // how much of a stack each sample copied
    const char *recorder, *architecture, *host, *kernel;
    Bytes command; // each word ends in a NUL
} TraceRecording;

// What times are counted from, in a trace whose first segment is this one.
static inline uint64_t trace_segment_start(const TraceRecording *recording)
{
    return LARGER(recording->start_time, recording->segment_time);
}

typedef struct {
    const char *name;
    Unit unit;
    uint64_t frequency; // 0 if it was not sampled by frequency
    uint64_t period;    // the weight of a sample that gives none
} TraceMetric;

typedef enum {
    TRACE_MODULE_MARKER = 0, // the offsets of its frames are TraceMarker values
    TRACE_MODULE_PROGRAM = 1,
    TRACE_MODULE_LIBRARY = 2,
    // These have no file. Their offsets are addresses, named by symbol records.
    TRACE_MODULE_KERNEL = 3,
    TRACE_MODULE_JIT = 4,
    TRACE_MODULE_UNKNOWN = 5,
} TraceModuleKind;

// Made-up outermost frames: why a stack is not whole, and outside that, what kind of block it made.
typedef enum {
    TRACE_CUT_TOO_DEEP = 1,    // the copy of the stack ended
    TRACE_CUT_NO_RULE = 2,     // nothing told how to find the caller
    TRACE_CUT_NO_STACK = 3,    // the kernel gave no user stack
    TRACE_CUT_AT_HOLE = 4,     // its copy stopped at a page that was not in memory
    TRACE_CUT_OTHER_STACK = 5, // the callers are on a stack that was not copied
    TRACE_LAST_CUT = 15,       // the numbers up to here are kept for further reasons
    TRACE_ROOT_MAPPED = 16,    // anonymous memory that the program mapped itself
    TRACE_ROOT_CUSTOM = 17,    // blocks that it reported through dprof.h
    TRACE_ROOT_NOT_SEEN = 18,  // wall time whose stack is not known
    // Made-up leaves: what a thread was doing with its wall time.
    TRACE_LEAF_SLEEP = 19,
    TRACE_LEAF_LOCK = 20,
    TRACE_LEAF_IO = 21,
    TRACE_LEAF_EVENTS = 22,
    TRACE_LEAF_CHILD = 23,
    TRACE_LEAF_BLOCKED = 24, // for another reason, or an unknown one
    TRACE_LEAF_RUNNABLE = 25,
    TRACE_LEAF_UNSAMPLED = 26, // on the CPU
    TRACE_LEAF_LOST = 27,
} TraceMarker;

// A sample of these stands for the stretch that ends at its time. One of the second counts for the
// first too, and is not written again.
#define TRACE_WALL_METRIC "wall"
#define TRACE_OFF_CPU_METRIC "off-cpu"

// An executable segment of an ELF file, so that a debug file can serve without the file itself.
typedef struct {
    uint64_t offset, size, address;
} TraceRange;

typedef struct {
    TraceModuleKind kind;
    uint64_t serial; // the same in every segment of a recording
    const char *path;
    Bytes build_id;
    uint64_t file_size, file_time; // file_time is the modification time, in ns since 1970
    uint64_t range_count;
    TraceRange ranges[TRACE_MOST_RANGES];
    Bytes image; // the ELF file itself, for one that exists only in memory
} TraceModule;

// Written when a sample first lands in it.
typedef struct {
    uint32_t module;
    uint64_t pid, start, size, offset;
} TraceMapping;

// A thread is known by its tid and start time; a later record for it brings a new name.
typedef struct {
    uint64_t tid, start_time;
    const char *name;
    uint64_t pid, process_start_time;
    const char *process_name;
} TraceThread;

// In a caller, the offset is that of the return address less one, which is inside the call.
typedef struct {
    uint64_t offset;
    uint32_t module;
} TraceFrame;

// Stack 0 is the empty one and has no record.
typedef struct {
    uint32_t parent, frame;
} TraceStack;

typedef struct {
    uint32_t metric, thread, stack;
    uint64_t time; // kept to the microsecond
    uint64_t weight;
} TraceSample;

typedef struct {
    uint32_t module;
    uint64_t start, size;
    const char *name;
    const char *owner; // the kernel module that it is in, such as "[ext4]"
} TraceSymbol;

// Generated code may be replaced at one address. The bits of an offset from here up tell the
// generations apart.
enum { TRACE_GENERATION_SHIFT = 48 };

typedef enum {
    TRACE_LOST_SAMPLES = 1,
    TRACE_LOST_CHANGES = 2, // news of mappings, threads and names
    TRACE_THROTTLED = 3,    // times that the kernel paused sampling
    TRACE_LOST_HEAP = 4,    // allocations and frees
    TRACE_LOST_CALLS = 5,   // entries and returns
    TRACE_LOST_SWITCHES = 6,
    TRACE_LOST_SYSCALLS = 7, // entries and exits
} TraceLossKind;

#define TRACE_LOSS_REMEDY                                                                      \
    "sample less often (a lower -F, or a longer /period=N/), or raise 'ulimit -l' for larger " \
    "buffers"

// Given their number.
#define TRACE_LOST_CHANGES_NOTE                                                         \
    "%s reports of new processes and mappings were lost, so some stacks may be cut or " \
    "misnamed; raise 'ulimit -l' for larger buffers"
#define TRACE_LOST_SWITCHES_NOTE                                                              \
    "%s switches between threads were lost, so time off the CPU is inexact; do not stop the " \
    "recorder, or raise 'ulimit -l' for larger buffers"

typedef struct {
    TraceLossKind kind;
    uint64_t time, count;
} TraceLoss;

enum {
    TRACE_TARGET_EXITED = 1,
    TRACE_TARGET_KILLED = 2,
    TRACE_SIZE_REACHED = 4,
    TRACE_TARGET_GONE = 8, // it has ended, but was no child, so its status is not known
};

// The last record of a recording that ended in order.
typedef struct {
    uint64_t time, flags;
    uint64_t exit_status; // 128+N for signal N
    uint64_t user_time, system_time, peak_rss;
} TraceEnd;

typedef enum {
    TRACE_ROLE_NAMES = 1,
    TRACE_ROLE_BINARY = 2,
    TRACE_ROLE_DEBUG_FILE = 3,
    TRACE_ROLE_SHARED_DEBUG_FILE = 4,
    TRACE_ROLE_SOURCE = 5,
} TraceRole;

// A part of something that belongs to a module.
typedef struct {
    uint32_t module;
    TraceRole role;
    const char *name; // of a source file
    uint64_t offset;  // of this part
    Bytes bytes;
    uint64_t size, modified; // of the whole; the time only of a source file
} TraceAttachment;

// Says that allocations are recorded. It comes before a segment's first heap change.
typedef struct {
    uint64_t interval;   // the mean bytes between samples; 1 for every allocation
    uint64_t short_life; // a block that is freed within this time is short-lived
} TraceHeap;

// An estimated number of blocks has a fraction, so counts are in parts of one.
enum { TRACE_PARTS_OF_BLOCK = 256 };

typedef struct {
    int64_t parts, bytes;
} TraceAmount;

enum {
    // The changes since the last one with this flag make one step. Only after it is the sum of
    // all that is live a value that the program really had.
    TRACE_ENDS_MOMENT = 1,
    TRACE_ESTIMATED = 2, // scaled up from samples
    // The process has ended or run exec, and took these blocks with it: it never freed them.
    TRACE_ABANDONED = 4,
    // What was live as the segment began. It is news only to a reader that starts there.
    TRACE_RESTATED = 8,
};

// What became of the blocks that one thread allocated at one stack, since the change before. The
// recorder ends a moment at each mark, at least every 100 ms, and at the highest total in between.
typedef struct {
    uint32_t thread, stack;
    uint64_t time, flags; // the time is kept to the microsecond
    TraceAmount allocated;
    TraceAmount growth;      // allocated less freed
    TraceAmount short_lived; // of those freed
} TraceHeapChange;

// The resident size of all recorded processes together.
typedef struct {
    uint64_t time, bytes;
} TraceResident;

typedef enum { TRACE_SNAPSHOT = 1, TRACE_PAUSE = 2, TRACE_RESUME = 3 } TraceMarkKind;

// It comes after all heap changes from before it, and before all later ones.
typedef struct {
    TraceMarkKind kind;
    uint64_t time, pid;
    const char *label; // of a snapshot; never empty, but not always unique
} TraceMark;

enum { TRACE_COUNTS_ONLY = 1 };

// Says that --calls was given. Regions are recorded without it too.
typedef struct {
    uint64_t flags;
    uint64_t cost; // of tracing one call, in picoseconds, as measured in the target; 0 if unknown
} TraceTracing;

typedef enum {
    TRACE_FUNCTION_CODE = 0,    // it starts at `offset` in the module, and is named as frames are
    TRACE_FUNCTION_IMPORT = 1,  // a library call; `name` is the symbol, and `module` the library
    TRACE_FUNCTION_REGION = 2,  // named by the program, through dprof.h
    TRACE_FUNCTION_OFF_CPU = 3, // stands for a time when the thread was not running
    TRACE_FUNCTION_SYSCALL = 4, // no part of the sums of calls; syscalls/forms.h has its signature
} TraceFunctionKind;

// Something that calls enter. In another segment, the same first four make the same function.
typedef struct {
    TraceFunctionKind kind;
    uint32_t module; // that of markers where there is none
    uint64_t offset;
    const char *name;
    Bytes signature; // how to read its values; empty if it has none
} TraceFunction;

// A thread's open calls are a stack, which goes on from one record to the next. Each operation but
// the two prefixes takes one gap: the time since the operation before.
typedef enum {
    TRACE_OP_RETURN = 0,
    TRACE_OP_RETURN_VALUE = 1, // takes an entry of `values`
    TRACE_OP_LEAVE = 2,        // without returning: by an exception, longjmp, or to a coroutine
    TRACE_OP_UNFINISHED = 3,   // the thread, or the recording, ended inside the call
    // The next entry is no new call: a coroutine goes on, or a forked child inherits it.
    TRACE_OP_RESUMED = 4,
    // The next entry was open as the segment began. It is news only to a reader that starts there.
    TRACE_OP_RESTATED = 5,
    // Plus twice the function, plus one if it takes an entry of `values`.
    TRACE_OP_ENTER = 8,
} TraceOp;

// A thread's records are in order of time; those of different threads overlap by at most a second,
// unless the recorder was held up. A thread with a new name keeps its open calls.
typedef struct {
    uint32_t thread;
    uint64_t time, end_time; // what the first gap counts from, and that of the last operation
    Bytes ops, gaps;         // varints; the gaps are in ns
    Bytes values;            // sized bytes
} TraceCalls;

// Calls that were counted and not timed, since the last such record.
typedef struct {
    uint32_t thread, function;
    uint32_t stack; // one frame: the call instruction
    uint64_t time, count;
} TraceCallCount;

// What is traced in a module. Like the next, it is written once in a recording.
typedef struct {
    uint32_t module;
    uint64_t functions, library_calls;
} TracePatched;

// A function that was asked for, and is not traced.
typedef struct {
    uint32_t module;
    uint64_t offset;
    const char *symbol; // empty if it has none
    const char *reason; // to follow its name, as in "is too short for a jump"
} TraceLeftOut;

// Ends a chunk, and says that the next holds only records of calls: a reader that is after names
// need not unpack it. The writer adds these itself.
typedef struct {
    uint64_t size, count;    // the chunk's bytes in the file, and its records
    uint64_t time, end_time; // of their earliest operation that is not restated, and their latest
} TraceCallsAhead;

typedef enum { TRACE_BY_TRACEPOINTS = 1, TRACE_BY_PTRACE = 2 } TraceSyscallTracer;

// Says that system calls are recorded. It comes before a segment's first one.
typedef struct {
    TraceSyscallTracer tracer;
    uint64_t stack_bytes; // copied by a tracepoint
} TraceSyscalls;

// A system call that has returned. Its values are among the thread's calls.
typedef struct {
    uint32_t thread, function, stack;
    uint64_t error;        // the errno value, or 0
    uint64_t microseconds; // the time of its return
    uint64_t duration;
} TraceSyscall;

// Given their number.
#define TRACE_LOST_SYSCALLS_NOTE                                                                 \
    "%s entries and exits of system calls were lost when the buffers filled; choose calls with " \
    "--syscalls=NAMES, lower --syscall-stack, or use --syscall-tracer ptrace, which loses none"

// The header is a zstd skippable frame.
void trace_header_encode(uint8_t header[TRACE_HEADER_SIZE]);
bool trace_header_decode(const uint8_t header[TRACE_HEADER_SIZE], uint32_t *version);

// Whether `bytes` agree with a header as far as they go.
bool trace_header_begins(Bytes bytes);
