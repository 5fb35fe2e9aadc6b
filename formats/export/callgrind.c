// Callgrind's format: each function's own cost by line, and the cost of its calls.
//
// Readers take a function's total to be the sum of the calls to it. So one made-up function calls
// all the roots, and a call to a function that is already running has its count but no cost.
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "formats/export/export.h"
#include "profile/summary.h"

#define UNKNOWN "???"

typedef struct {
    uint32_t function;
    StringId file;
    uint32_t line;
    uint32_t callee; // NO_ID for the line's own cost
} CostKey;

typedef struct {
    CostKey key;
    int64_t value, base_value, calls;
} Cost;

typedef struct {
    StringId file; // the first that its code was seen in
    uint32_t line;
    uint32_t open_calls;
    StringId name; // among Writer.names; 0 until it is first written
} Routine;

typedef struct {
    const Slice *slice;
    const Profile *profile;
    TABLE(Cost) costs;
    Routine *routines; // by function, and one more for the root
    uint32_t root;
    Strings names; // "FILE NAME", for readers that know a function by those alone
    bool *file_is_named, *module_is_named;
    uint32_t function; // this and the next are those that the output is in
    StringId file;
    Buffer out;
} Writer;

static void writer_free(Writer *writer)
{
    table_free(&writer->costs);
    free(writer->routines);
    strings_free(&writer->names);
    free(writer->file_is_named);
    free(writer->module_is_named);
    buffer_free(&writer->out);
}

// Calls that were only counted have their sites, so they meet the samples' calls on the same lines.
static bool knows_counts(const Slice *slice)
{
    return slice->calls.count && (slice->metric->calls || slice->profile->calls.counts_only);
}

static Error *add_cost(Writer *writer, uint32_t node, uint32_t callee, Cost amount)
{
    CostKey key = {writer->root, .callee = callee};
    if (node != STACK_ROOT) {
        const Frame *frame = slice_frame(writer->slice, node);
        key = (CostKey){frame->function, frame->file ?: writer->routines[frame->function].file,
                        frame->file ? frame->line : 0, callee};
    }
    Cost *cost;
    TRY(table_put(&writer->costs, &key, &cost));
    cost->value = value_add(cost->value, amount.value);
    cost->base_value = value_add(cost->base_value, amount.base_value);
    cost->calls = value_add(cost->calls, amount.calls);
    return NULL;
}

static void place_routines(Writer *writer)
{
    VECTOR_EACH (frame, &writer->profile->frames) {
        Routine *routine = &writer->routines[frame->function];
        const FunctionKey *declared = &profile_function(writer->profile, frame->function)->key;
        if (declared->file && frame->file == declared->file)
            *routine = (Routine){declared->file, declared->line};
        else if (!routine->file)
            *routine = frame->file ? (Routine){frame->file, frame->line}
                                   : (Routine){declared->file, declared->line};
    }
}

static Error *sum_costs(Writer *writer)
{
    const Slice *slice = writer->slice;
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);) {
        const SliceNode *node = &slice->nodes.items[walk.node];
        uint32_t *open_calls = &writer->routines[node->function].open_calls;
        if (walk.leaving) {
            --*open_calls;
            continue;
        }
        Cost call = {.calls = knows_counts(slice) ? slice->calls.items[walk.node].count : 0};
        if (++*open_calls == 1) {
            call.value = node->total;
            call.base_value = slice_node_base(slice, node).total;
        }
        if (slice_node_has_total(slice, node) || call.calls) {
            TRY(add_cost(writer, node->parent, node->function, call));
            // callgrind_annotate lists a call only at a line that has a cost, if only of 0.
            TRY(add_cost(writer, node->parent, NO_ID, (Cost){0}));
        }
        Cost own = {.value = node->self, .base_value = slice_node_base(slice, node).self};
        if (slice_node_has_self(slice, node))
            TRY(add_cost(writer, walk.node, NO_ID, own));
    }
    return NULL;
}

static int by_place(const void *left, const void *right)
{
    const CostKey *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    if (a->file != b->file)
        return COMPARE(a->file, b->file);
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(b->callee, a->callee);
}

// A name is spelled out once, and then goes by its number. `name` is NULL after that.
static void put_named(Buffer *out, const char *field, uint32_t id, const char *name)
{
    buffer_put_format(out, "%s=(%u)%s", field, id + 1, name ? " " : "");
    if (name)
        text_escape(out, *name ? name : UNKNOWN);
    buffer_put_text(out, "\n");
}

static void put_file(Writer *writer, const char *field, StringId file)
{
    put_named(&writer->out, field, file,
              writer->file_is_named[file] ? NULL : profile_text(writer->profile, file));
    writer->file_is_named[file] = true;
}

static const Module *module_of(const Writer *writer, uint32_t function)
{
    return function == writer->root ? &writer->profile->modules.items[MODULE_ID_NONE]
                                    : profile_module_of(writer->profile, function);
}

// A namesake in the same file, which is mostly the unknown one, takes its module's name, and
// failing that a number.
static Error *name_routine(Writer *writer, uint32_t function, const char **name)
{
    Routine *routine = &writer->routines[function];
    const char *label =
        function == writer->root ? "[all]" : profile_label(writer->profile, function);
    const char *module = profile_text(writer->profile, module_of(writer, function)->name);
    size_t known = strings_count(&writer->names);
    TRY(strings_add_format(&writer->names, &routine->name, "%u %s", routine->file, label));
    if (routine->name < known)
        TRY(strings_add_format(&writer->names, &routine->name, "%u %s [%s]", routine->file, label,
                               module));
    if (routine->name < known)
        TRY(strings_add_format(&writer->names, &routine->name, "%u %s [%s #%u]", routine->file,
                               label, module, function));
    *name = strchr(strings_get(&writer->names, routine->name), ' ') + 1;
    return NULL;
}

static Error *put_routine(Writer *writer, uint32_t function, bool is_called)
{
    const Module *module = module_of(writer, function);
    uint32_t id = (uint32_t)(module - writer->profile->modules.items);
    put_named(&writer->out, is_called ? "cob" : "ob", id,
              writer->module_is_named[id]
                  ? NULL
                  : profile_text(writer->profile, module->path ?: module->name));
    writer->module_is_named[id] = true;
    // callgrind_annotate shortens the paths under its own folder, but not in cfi.
    StringId file = writer->routines[function].file;
    if (!is_called || file != writer->file || file != writer->routines[writer->function].file)
        put_file(writer, is_called ? "cfi" : "fl", file);
    const char *name = NULL;
    if (!writer->routines[function].name)
        TRY(name_routine(writer, function, &name));
    put_named(&writer->out, is_called ? "cfn" : "fn", function, name);
    return NULL;
}

static void put_values(Writer *writer, int64_t value, int64_t base_value)
{
    buffer_put_format(&writer->out, " %" PRId64, value);
    if (writer->profile->base.is_present)
        buffer_put_format(&writer->out, " %" PRId64, base_value);
    buffer_put_text(&writer->out, "\n");
}

// An event's name is letters and digits, and begins with a letter: alloc-bytes is AllocBytes.
static void put_event_name(Buffer *out, const char *metric)
{
    buffer_put_text(out, isalpha((uint8_t)*metric) && isascii(*metric) ? "" : "Event");
    for (bool begins_word = true; *metric; metric++) {
        bool is_kept = isascii(*metric) && isalnum((uint8_t)*metric);
        if (is_kept)
            buffer_put_format(out, "%c", begins_word ? toupper(*metric) : *metric);
        begins_word = !is_kept;
    }
}

static void put_header(Writer *writer)
{
    const Slice *slice = writer->slice;
    const char *metric = profile_text(writer->profile, slice->metric->name);
    Buffer *out = &writer->out;
    buffer_put_text(out, "# callgrind format\nversion: 1\ncreator: dprof " DPROF_VERSION "\ncmd: ");
    text_escape(out, profile_title(writer->profile));
    buffer_put_text(out, "\ndesc: Metric: ");
    text_escape(out, metric);
    buffer_put_format(out, " (%s)\n", units_name(slice->metric->unit));
    if (!knows_counts(slice))
        buffer_put_text(out, "desc: Calls: not counted; each is given as 1\n");
    buffer_put_text(out, "positions: line\nevents: ");
    put_event_name(out, metric);
    if (writer->profile->base.is_present) {
        buffer_put_text(out, " ");
        put_event_name(out, metric);
        buffer_put_text(out, "Before");
    }
    buffer_put_text(out, "\nsummary:");
    put_values(writer, slice_total(slice), slice_base_total(slice));
}

static Error *write_costs(FILE *stream, Writer *writer)
{
    vector_sort(&writer->costs, by_place);
    writer->function = NO_ID;
    VECTOR_EACH (cost, &writer->costs) {
        CostKey key = cost->key;
        if (key.function != writer->function) {
            buffer_put_text(&writer->out, "\n");
            TRY(put_routine(writer, key.function, false));
            writer->function = key.function;
            writer->file = writer->routines[key.function].file;
        }
        if (key.file != writer->file)
            put_file(writer, "fi", key.file);
        writer->file = key.file;
        if (key.callee != NO_ID) {
            TRY(put_routine(writer, key.callee, true));
            // After a count of 0, readers would take the call's cost for the caller's own.
            buffer_put_format(&writer->out, "calls=%" PRId64 " %u\n", LARGER(cost->calls, 1),
                              writer->routines[key.callee].line);
        }
        buffer_put_decimal(&writer->out, key.line);
        put_values(writer, cost->value, cost->base_value);
        TRY(export_emit(stream, &writer->out));
    }
    return export_emit(stream, &writer->out);
}

Error *callgrind_write(FILE *stream, const Export *export)
{
    const Profile *profile = export->slice->profile;
    SCOPED(writer_free) Writer writer = {export->slice, profile};
    writer.root = (uint32_t)profile->functions.count;
    TRY(ALLOCATE(&writer.routines, profile->functions.count + 1));
    TRY(ALLOCATE(&writer.file_is_named, strings_count(&profile->strings)));
    TRY(ALLOCATE(&writer.module_is_named, profile->modules.count));
    place_routines(&writer);
    TRY(sum_costs(&writer));
    put_header(&writer);
    return write_costs(stream, &writer);
}
