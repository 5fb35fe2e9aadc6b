// Writes a made-up trace to stdout. Its functions are JIT symbols, so it needs no binaries.
//
//   make-trace          from lines of "SECOND PID TID THREAD SAMPLES outer;...;inner" on stdin
//   make-trace NODES    random walks over a large call graph, until the tree has that many nodes
//
// A frame "@N" is marker N. Other lines give other records, an amount being "BLOCKS BYTES":
//
//   heap INTERVAL
//   change MS PID FLAGS ALLOCATED GROWTH SHORT-LIVED outer;...;inner
//   resident MS BYTES
//   mark MS PID KIND LABEL
//   loss KIND COUNT
//   segment
//   running             the command outlives the recording
//   exit STATUS
//   killed SIGNAL
//
// For traced calls, a function is NAME, SYMBOL@LIBRARY, #REGION, or - for time off the CPU:
//
//   unsampled           as the first line: there is no CPU sampling
//   tracing FLAGS COST
//   calls NS PID TID THREAD OP...
//   fib N               the calls of fib(N), with gaps that vary as real ones do
//   count MS PID COUNT CALLER FUNCTION
//   patched FUNCTIONS LIBRARY-CALLS
//   left-out OFFSET SYMBOL REASON
//
// An OP is the gap in ns, and then >FUNCTION to enter, ~FUNCTION to resume, ^FUNCTION to restate,
// < to return, ! to leave, or ? for an unfinished call. =TEXT after it gives its values.

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "base/strings.h"
#include "formats/trace/writer.h"

enum { FUNCTION_SIZE = 256, DEEPEST = 512, PERIOD = 1000000 };
enum { LAYERS = 40, LAYER_SIZE = 500, CALL_SITES = 12, THREADS = 8 };
static const uint64_t START = 1000 * NS_PER_SECOND, START_UNIX = 1700000000 * NS_PER_SECOND;

typedef struct {
    TraceWriter *writer;
    Strings names, functions;
    uint32_t module, markers;
    bool is_running, is_killed, is_unsampled;
    uint64_t time, random, exit_status;
} Maker;

static void must(Error *error)
{
    if (!error)
        return;
    fprintf(stderr, "make-trace: %s\n", error_message(error));
    exit(1);
}

static uint32_t put(Maker *maker, TraceItem item)
{
    uint32_t id = 0;
    must(trace_write(maker->writer, &item, &id));
    return id;
}

static void begin_segment(Maker *maker)
{
    static const char command[] = "./app";
    strings_free(&maker->names);
    strings_free(&maker->functions);
    maker->names = maker->functions = (Strings){0};
    must(trace_begin_segment(maker->writer,
                             &(TraceRecording){START, START_UNIX, START, TRACE_KERNEL_SAMPLED, 0,
                                               "make-trace", "x86_64", "host", "6.1",
                                               (Bytes){(const uint8_t *)command, sizeof command}}));
    put(maker, (TraceItem){TRACE_METRIC, .metric = {"cpu", UNIT_NANOSECONDS, 0,
                                                    maker->is_unsampled ? 0 : PERIOD}});
    maker->module = put(maker, (TraceItem){TRACE_MODULE, .module = {TRACE_MODULE_JIT, 0, "[jit]"}});
    maker->markers = put(maker, (TraceItem){TRACE_MODULE, .module = {TRACE_MODULE_MARKER}});
}

static TraceFrame frame_in(Maker *maker, const char *name, uint32_t offset)
{
    size_t known = strings_count(&maker->names);
    StringId id;
    must(strings_add(&maker->names, name, &id));
    uint64_t start = (uint64_t)id * FUNCTION_SIZE;
    if (strings_count(&maker->names) > known)
        put(maker,
            (TraceItem){TRACE_SYMBOL, .symbol = {maker->module, start, FUNCTION_SIZE, name}});
    return (TraceFrame){start + offset, maker->module};
}

static uint32_t put_thread(Maker *maker, uint64_t pid, uint64_t tid, const char *name)
{
    return put(maker, (TraceItem){TRACE_THREAD, .thread = {tid, START, name, pid, START, "app"}});
}

// The stack fills `frames` from its end, so that the leaf comes first.
static void put_samples(Maker *maker, uint32_t thread, const TraceFrame frames[DEEPEST],
                        size_t depth, unsigned count)
{
    TraceSample sample = {.thread = thread, .time = maker->time, .weight = PERIOD};
    must(trace_write_stack(maker->writer, frames + DEEPEST - depth, depth, &sample.stack));
    while (count--)
        must(trace_write_sample(maker->writer, &sample));
}

static size_t parse_stack(Maker *maker, char *stack, TraceFrame frames[DEEPEST])
{
    size_t depth = 0;
    for (char *rest = stack; rest && depth < DEEPEST;) {
        const char *name = strsep(&rest, ";");
        frames[DEEPEST - ++depth] = *name == '@'
                                        ? (TraceFrame){strtoul(name + 1, NULL, 10), maker->markers}
                                        : frame_in(maker, name, 0);
    }
    return depth;
}

static uint64_t take_number(char **line)
{
    return (uint64_t)strtoll(*line, line, 10);
}

static uint64_t take_time(Maker *maker, char **line)
{
    return maker->time = START + take_number(line) * NS_PER_MS;
}

static TraceAmount take_amount(char **line)
{
    int64_t parts = (int64_t)(strtod(*line, line) * TRACE_PARTS_OF_BLOCK);
    return (TraceAmount){parts, (int64_t)take_number(line)};
}

static void copy_samples(Maker *maker, char *line)
{
    maker->time = START + take_number(&line) * NS_PER_SECOND;
    uint64_t pid = take_number(&line), tid = take_number(&line);
    line++;
    const char *thread = strsep(&line, " ");
    unsigned count = (unsigned)take_number(&line);
    TraceFrame frames[DEEPEST];
    size_t depth = parse_stack(maker, line + 1, frames);
    put_samples(maker, put_thread(maker, pid, tid, thread), frames, depth, count);
}

static void copy_change(Maker *maker, char *line)
{
    TraceHeapChange change = {.time = take_time(maker, &line)};
    uint64_t pid = take_number(&line);
    change.thread = put_thread(maker, pid, pid, "main");
    change.flags = take_number(&line);
    change.allocated = take_amount(&line);
    change.growth = take_amount(&line);
    change.short_lived = take_amount(&line);
    TraceFrame frames[DEEPEST];
    size_t depth = parse_stack(maker, line + 1, frames);
    must(trace_write_stack(maker->writer, frames + DEEPEST - depth, depth, &change.stack));
    must(trace_write_heap_change(maker->writer, &change));
}

static uint32_t function_named(Maker *maker, char *name)
{
    size_t known = strings_count(&maker->functions);
    StringId id;
    must(strings_add(&maker->functions, name, &id));
    if (id < known)
        return id - 1;
    TraceFunction function = {TRACE_FUNCTION_OFF_CPU, maker->markers, .name = ""};
    char *library = strchr(name, '@');
    if (library) {
        *library++ = '\0';
        TraceItem module = {TRACE_MODULE, .module = {TRACE_MODULE_LIBRARY, 0, library}};
        function = (TraceFunction){TRACE_FUNCTION_IMPORT, put(maker, module), .name = name};
    } else if (*name == '#') {
        function = (TraceFunction){TRACE_FUNCTION_REGION, maker->markers, .name = name + 1};
    } else if (strcmp(name, "-") != 0) {
        TraceFrame start = frame_in(maker, name, 0);
        function = (TraceFunction){TRACE_FUNCTION_CODE, start.module, start.offset, ""};
    }
    return put(maker, (TraceItem){TRACE_FUNCTION, .function = function});
}

typedef struct {
    uint32_t thread;
    uint64_t time;
    Buffer ops, gaps, values;
} Columns;

static void columns_free(Columns *columns)
{
    buffer_free(&columns->ops);
    buffer_free(&columns->gaps);
    buffer_free(&columns->values);
}

static void put_calls(Maker *maker, Columns *columns)
{
    put(maker, (TraceItem){TRACE_CALLS,
                           .calls = {columns->thread, columns->time, maker->time,
                                     buffer_bytes(&columns->ops), buffer_bytes(&columns->gaps),
                                     buffer_bytes(&columns->values)}});
    columns->time = maker->time;
    buffer_clear(&columns->ops);
    buffer_clear(&columns->gaps);
    buffer_clear(&columns->values);
}

static void add_op(Maker *maker, Columns *columns, uint64_t op, uint64_t gap)
{
    enum { MOST_OPS = 1 << 16 };
    buffer_put_varint(&columns->ops, op);
    buffer_put_varint(&columns->gaps, gap);
    maker->time += gap;
    if (buffer_size(&columns->ops) >= MOST_OPS) {
        put_calls(maker, columns);
        must(trace_flush(maker->writer));
    }
}

static void copy_op(Maker *maker, Columns *columns, char *values)
{
    char *word = strsep(&values, "=");
    uint64_t gap = take_number(&word), op = values != NULL;
    if (values)
        buffer_put_sized(&columns->values, values, strlen(values));
    if (*word == '~' || *word == '^')
        buffer_put_varint(&columns->ops, *word == '~' ? TRACE_OP_RESUMED : TRACE_OP_RESTATED);
    if (*word == '!' || *word == '?')
        op = *word == '!' ? TRACE_OP_LEAVE : TRACE_OP_UNFINISHED;
    else if (*word != '<')
        op += TRACE_OP_ENTER + 2 * (uint64_t)function_named(maker, word + 1);
    add_op(maker, columns, op, gap);
}

static void copy_calls(Maker *maker, char *line)
{
    SCOPED(columns_free) Columns columns = {.time = maker->time = START + take_number(&line)};
    uint64_t pid = take_number(&line), tid = take_number(&line);
    line++;
    columns.thread = put_thread(maker, pid, tid, strsep(&line, " "));
    while (line)
        copy_op(maker, &columns, strsep(&line, " "));
    put_calls(maker, &columns);
}

static uint32_t random_below(Maker *maker, uint32_t limit);

// NOLINTNEXTLINE(misc-no-recursion): it is as deep as N
static void add_fib(Maker *maker, Columns *columns, uint64_t entry, uint64_t n)
{
    add_op(maker, columns, entry, 12 + random_below(maker, 8));
    for (uint64_t less = 1; n >= 2 && less <= 2; less++)
        add_fib(maker, columns, entry, n - less);
    add_op(maker, columns, TRACE_OP_RETURN, 12 + random_below(maker, 8));
}

static void copy_fib(Maker *maker, char *line)
{
    SCOPED(columns_free) Columns columns = {put_thread(maker, 100, 100, "main"), maker->time};
    char name[] = "fib";
    add_fib(maker, &columns, TRACE_OP_ENTER + 2 * (uint64_t)function_named(maker, name),
            take_number(&line));
    put_calls(maker, &columns);
}

static void copy_count(Maker *maker, char *line)
{
    TraceCallCount count = {.time = take_time(maker, &line)};
    uint64_t pid = take_number(&line);
    count.thread = put_thread(maker, pid, pid, "main");
    count.count = take_number(&line);
    line++;
    TraceFrame caller = frame_in(maker, strsep(&line, " "), 8);
    must(trace_write_stack(maker->writer, &caller, 1, &count.stack));
    count.function = function_named(maker, line);
    put(maker, (TraceItem){TRACE_CALL_COUNT, .call_count = count});
}

static bool copy_call_record(Maker *maker, const char *word, char *line)
{
    if (strcmp(word, "calls") == 0) {
        copy_calls(maker, line);
    } else if (strcmp(word, "fib") == 0) {
        copy_fib(maker, line);
    } else if (strcmp(word, "count") == 0) {
        copy_count(maker, line);
    } else if (strcmp(word, "tracing") == 0) {
        uint64_t flags = take_number(&line);
        put(maker, (TraceItem){TRACE_TRACING, .tracing = {flags, take_number(&line)}});
    } else if (strcmp(word, "patched") == 0) {
        uint64_t count = take_number(&line);
        put(maker,
            (TraceItem){TRACE_PATCHED, .patched = {maker->module, count, take_number(&line)}});
    } else if (strcmp(word, "left-out") == 0) {
        uint64_t offset = take_number(&line);
        line++;
        const char *symbol = strsep(&line, " ");
        put(maker, (TraceItem){TRACE_LEFT_OUT, .left_out = {maker->module, offset, symbol, line}});
    } else {
        return false;
    }
    return true;
}

static void copy_record(Maker *maker, char *line)
{
    const char *word = strsep(&line, " ");
    if (strcmp(word, "change") == 0) {
        copy_change(maker, line);
    } else if (strcmp(word, "heap") == 0) {
        put(maker, (TraceItem){TRACE_HEAP, .heap = {take_number(&line), NS_PER_MS}});
    } else if (strcmp(word, "resident") == 0) {
        uint64_t time = take_time(maker, &line);
        put(maker, (TraceItem){TRACE_RESIDENT, .resident = {time, take_number(&line)}});
    } else if (strcmp(word, "mark") == 0) {
        uint64_t time = take_time(maker, &line), pid = take_number(&line);
        TraceMarkKind kind = (TraceMarkKind)take_number(&line);
        put(maker, (TraceItem){TRACE_MARK, .mark = {kind, time, pid, line + (*line == ' ')}});
    } else if (strcmp(word, "loss") == 0) {
        TraceLossKind kind = (TraceLossKind)take_number(&line);
        put(maker, (TraceItem){TRACE_LOSS, .loss = {kind, maker->time, take_number(&line)}});
    } else if (strcmp(word, "segment") == 0) {
        begin_segment(maker);
    } else if (strcmp(word, "exit") == 0) {
        maker->exit_status = take_number(&line);
    } else if (strcmp(word, "killed") == 0) {
        maker->exit_status = 128 + take_number(&line);
        maker->is_killed = true;
    } else if (!copy_call_record(maker, word, line)) {
        maker->is_running |= strcmp(word, "running") == 0;
    }
}

static void copy_lines(Maker *maker)
{
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 1;) {
        line[strcspn(line, "\n")] = '\0';
        (isdigit((unsigned char)*line) ? copy_samples : copy_record)(maker, line);
    }
}

static uint32_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return (uint32_t)(value >> 32);
}

static uint32_t random_below(Maker *maker, uint32_t limit)
{
    return mix(maker->random += 0x9e3779b97f4a7c15) % limit;
}

// Most calls go a layer or two down; a few go back up, which makes recursion.
static uint32_t callee_at(uint32_t function, uint32_t site)
{
    uint32_t dice = mix(function * CALL_SITES + site + 1), layer = function / LAYER_SIZE;
    if (dice % 16 == 0 && layer > 2)
        return site % 2 ? function : function - LAYER_SIZE;
    return (layer + 1 + dice % 5 / 4) * LAYER_SIZE + dice / 80 % LAYER_SIZE;
}

static TraceFrame numbered_frame(Maker *maker, uint32_t function, uint32_t site)
{
    char name[96];
    snprintf(name, sizeof name, "engine::layer%u::Handler<std::vector<Item>>::step%u",
             function / LAYER_SIZE, function);
    return frame_in(maker, function ? name : "main", site * 8);
}

// As in real programs, a function's first call site takes most of its time.
static size_t walk(Maker *maker, TraceFrame frames[DEEPEST])
{
    size_t depth = 0, wanted = 8 + random_below(maker, 32);
    for (uint32_t function = 0; depth < wanted && function < LAYERS * LAYER_SIZE;) {
        uint32_t site = random_below(maker, 4) ? 0 : random_below(maker, CALL_SITES);
        frames[DEEPEST - ++depth] = numbered_frame(maker, function, site);
        function = callee_at(function, site);
    }
    return depth;
}

static void grow_tree(Maker *maker, size_t nodes)
{
    for (uint32_t i = 0; i < THREADS; i++)
        put_thread(maker, 100, 100 + i, "worker");
    while (trace_stack_count(maker->writer) < nodes) {
        TraceFrame frames[DEEPEST];
        size_t depth = walk(maker, frames);
        maker->time += PERIOD / THREADS;
        put_samples(maker, random_below(maker, THREADS), frames, depth, 1);
        if (random_below(maker, 4096) == 0)
            must(trace_flush(maker->writer));
    }
}

int main(int count, char **arguments)
{
    Maker maker = {.time = START};
    must(trace_writer_create(STDOUT_FILENO, &maker.writer));
    // No other line starts with that letter.
    maker.is_unsampled = count == 1 && ungetc(getchar(), stdin) == 'u';
    begin_segment(&maker);
    if (count > 1)
        grow_tree(&maker, strtoul(arguments[1], NULL, 10));
    else
        copy_lines(&maker);
    uint64_t flags =
        (maker.is_running ? 0 : TRACE_TARGET_EXITED) | (maker.is_killed ? TRACE_TARGET_KILLED : 0);
    put(&maker,
        (TraceItem){TRACE_END, .end = {maker.time + NS_PER_SECOND, flags, maker.exit_status}});
    must(trace_flush(maker.writer));
    trace_writer_destroy(maker.writer);
    strings_free(&maker.names);
    strings_free(&maker.functions);
    return 0;
}
