#include "formats/pprof/writer.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/pprof/gzip.h"
#include "formats/pprof/heap_types.h"
#include "formats/pprof/locations.h"
#include "formats/pprof/proto.h"
#include "profile/notes.h"
#include "profile/summary.h"
#include "profile/totals.h"

enum { FLUSH_SIZE = 1 << 16 };

// pprof keeps the file in the function and not in the line, so a function with code from several
// files becomes several, all of one name.
typedef struct {
    uint32_t function;
    StringId file;
} FunctionInFile;

typedef struct {
    const Slice *slice;
    const Profile *profile;
    const PprofLayout *layout;
    Gzip *gzip;                // without one, all stays in `out`
    Buffer out, message, part; // of the profile, of one of its fields, and of one of that field's
    Buffer escaped;
    Strings strings;
    IdVector columns;       // the metrics, in the order of the sample types
    VECTOR(int64_t) values; // by column: of the sample in hand
    Locations locations;
    TABLE(uint32_t) modules;         // by mapping id - 1
    TABLE(FunctionInFile) functions; // by function id - 1
} Writer;

static void writer_free(Writer *writer)
{
    gzip_free(writer->gzip);
    buffer_free(&writer->out);
    buffer_free(&writer->message);
    buffer_free(&writer->part);
    buffer_free(&writer->escaped);
    strings_free(&writer->strings);
    vector_free(&writer->columns);
    vector_free(&writer->values);
    locations_free(&writer->locations);
    table_free(&writer->modules);
    table_free(&writer->functions);
}

static Error *flush(Writer *writer)
{
    TRY(buffer_check(&writer->out));
    gzip_write(writer->gzip, buffer_bytes(&writer->out));
    buffer_clear(&writer->out);
    return NULL;
}

static Error *end_message(Writer *writer, unsigned field)
{
    proto_put_nested(&writer->out, field, &writer->message);
    return !writer->gzip || buffer_size(&writer->out) < FLUSH_SIZE ? NULL : flush(writer);
}

// Protocol buffers require UTF-8, and pprof prints names to the terminal as they are.
static Error *put_text(Writer *writer, Buffer *to, unsigned field, const char *text)
{
    buffer_clear(&writer->escaped);
    text_escape(&writer->escaped, text);
    StringId id;
    TRY(strings_add(&writer->strings, buffer_text(&writer->escaped), &id));
    proto_put_number(to, field, id);
    return buffer_check(&writer->escaped);
}

static Error *put_string(Writer *writer, Buffer *to, unsigned field, StringId string)
{
    return put_text(writer, to, field, profile_text(writer->profile, string));
}

static Error *write_value_type(Writer *writer, unsigned field, const char *name, Unit unit)
{
    TRY(put_text(writer, &writer->message, VALUE_TYPE_NAME, name));
    TRY(put_text(writer, &writer->message, VALUE_TYPE_UNIT, units_name(unit)));
    return end_message(writer, field);
}

static const char *type_name(const Writer *writer, const Metric *metric)
{
    for (size_t i = 0; i < writer->layout->value_count; i++)
        if (writer->layout->values[i].metric == metric)
            return writer->layout->values[i].name;
    for (size_t i = 0; i < COUNT_OF(PPROF_HEAP_TYPES); i++)
        if (PPROF_HEAP_TYPES[i].metric == metric->heap)
            return PPROF_HEAP_TYPES[i].name;
    return profile_text(writer->profile, metric->name);
}

static Error *add_columns(Writer *writer, HeapMetric kind)
{
    const Profile *profile = writer->profile;
    IdVector *columns = &writer->columns;
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        const Metric *metric = &profile->metrics.items[i];
        if (metric->heap != kind || (profile->base.is_present && !metric->in_base))
            continue;
        if (writer->slice->metric->calls && !metric->calls)
            continue;
        // Servers choose a profile's kind by its types, so wall time does not mix with the rest.
        if (metric->is_wall != writer->slice->metric->is_wall &&
            strcmp(profile_text(profile, metric->name), SAMPLES_METRIC) != 0)
            continue;
        TRY(vector_push(columns, i));
        // The count of samples goes first, as in Go's profiles.
        if (strcmp(profile_text(profile, metric->name), SAMPLES_METRIC) == 0) {
            memmove(columns->items + 1, columns->items,
                    (columns->count - 1) * sizeof *columns->items);
            columns->items[0] = i;
        }
    }
    return NULL;
}

static Error *choose_columns(Writer *writer)
{
    const Metric *chosen = writer->slice->metric;
    const PprofLayout *layout = writer->layout;
    for (size_t i = 0; i < layout->value_count; i++)
        TRY(vector_push(&writer->columns,
                        (uint32_t)(layout->values[i].metric - writer->profile->metrics.items)));
    if (layout->value_count)
        return NULL;
    if (!chosen->heap)
        TRY(add_columns(writer, NOT_HEAP));
    for (size_t i = 0; i < COUNT_OF(PPROF_HEAP_TYPES); i++)
        if (i < GO_HEAP_TYPES || !chosen->heap || chosen->heap == PPROF_HEAP_TYPES[i].metric)
            TRY(add_columns(writer, PPROF_HEAP_TYPES[i].metric));
    return NULL;
}

static Error *write_sample_types(Writer *writer)
{
    const Profile *profile = writer->profile;
    const Metric *chosen = writer->slice->metric;
    TRY(choose_columns(writer));
    TRY(vector_resize(&writer->values, writer->columns.count));
    VECTOR_EACH (column, &writer->columns) {
        const Metric *metric = &profile->metrics.items[*column];
        TRY(write_value_type(writer, PROFILE_SAMPLE_TYPE, type_name(writer, metric), metric->unit));
    }
    return put_text(writer, &writer->out, PROFILE_DEFAULT_SAMPLE_TYPE, type_name(writer, chosen));
}

static uint64_t period_of(const Metric *metric)
{
    if (!metric->period && metric->frequency && metric->unit == UNIT_NANOSECONDS)
        return NS_PER_SECOND / metric->frequency;
    return metric->period;
}

static Error *write_period(Writer *writer)
{
    const Profile *profile = writer->profile;
    const Metric *chosen = writer->slice->metric;
    if (chosen->heap || (writer->layout->value_count && chosen->unit == UNIT_BYTES)) {
        proto_put_number(&writer->out, PROFILE_PERIOD, profile->heap.interval);
        return write_value_type(writer, PROFILE_PERIOD_TYPE, "space", UNIT_BYTES);
    }
    if (chosen->is_wall) {
        proto_put_number(&writer->out, PROFILE_PERIOD, period_of(profile->metrics.items));
        return write_value_type(writer, PROFILE_PERIOD_TYPE, WALL_METRIC, UNIT_NANOSECONDS);
    }
    const Metric *sampled =
        chosen->calls || writer->layout->value_count ? chosen : &profile->metrics.items[0];
    proto_put_number(&writer->out, PROFILE_PERIOD, chosen->calls ? 1 : period_of(sampled));
    return write_value_type(writer, PROFILE_PERIOD_TYPE, type_name(writer, sampled), sampled->unit);
}

static Error *write_recording(Writer *writer)
{
    const Profile *profile = writer->profile;
    proto_put_number(&writer->out, PROFILE_TIME, writer->layout->start_unix_ns);
    proto_put_number(&writer->out, PROFILE_DURATION, writer->layout->duration_ns);
    TRY(write_period(writer));
    SCOPED(notes_free) Notes notes = {0};
    if (profile->heap.is_estimated) {
        SCOPED(buffer_free) Buffer text = {0};
        heap_describe_estimate(&profile->heap, &text);
        TRY(notes_add(&notes, "the heap's values are %s", buffer_text(&text)));
    }
    if (writer->layout->comment)
        TRY(notes_add(&notes, "%s", writer->layout->comment));
    TRY(notes_collect_caveats(writer->slice, &notes));
    if (!writer->slice->metric->heap && !writer->slice->metric->calls)
        TRY(notes_collect_others(writer->slice, &notes));
    VECTOR_EACH (note, &notes)
        TRY(put_text(writer, &writer->out, PROFILE_COMMENT, *note));
    return NULL;
}

static Error *put_label(Writer *writer, const char *key, const char *text)
{
    TRY(put_text(writer, &writer->part, LABEL_KEY, key));
    TRY(put_text(writer, &writer->part, LABEL_TEXT, text));
    proto_put_nested(&writer->message, SAMPLE_LABEL, &writer->part);
    return NULL;
}

static Error *put_task_labels(Writer *writer, const char *name_key, StringId name,
                              const char *id_key, uint64_t id)
{
    bool is_text_only = writer->layout->tasks == PPROF_TASKS_AS_DATADOG;
    if (name || !is_text_only)
        TRY(put_label(writer, name_key, profile_text(writer->profile, name)));
    if (is_text_only) {
        ShortText number;
        snprintf(number.text, sizeof number.text, "%" PRIu64, id);
        return id ? put_label(writer, id_key, number.text) : NULL;
    }
    TRY(put_text(writer, &writer->part, LABEL_KEY, id_key));
    proto_put_number(&writer->part, LABEL_NUMBER, id);
    proto_put_nested(&writer->message, SAMPLE_LABEL, &writer->part);
    return NULL;
}

static bool has_value(const Writer *writer, uint32_t sample)
{
    VECTOR_EACH (column, &writer->columns)
        if (metric_value(&writer->profile->metrics.items[*column], sample))
            return true;
    return false;
}

static Error *write_sample(Writer *writer, SliceSample sample)
{
    const Profile *profile = writer->profile;
    for (uint32_t node = sample.node, location; node != STACK_ROOT;) {
        TRY(locations_pop(&writer->locations, &node, &location));
        buffer_put_varint(&writer->part, location);
    }
    proto_put_nested(&writer->message, SAMPLE_LOCATIONS, &writer->part);
    // As pprof's own -diff_base has it: the base is negative and labelled, and shares are of it.
    bool of_base = sample_is_of_base(profile, sample.sample);
    VECTOR_EACH (value, &writer->values) {
        buffer_put_varint(&writer->part, of_base ? -(uint64_t)*value : (uint64_t)*value);
        *value = 0;
    }
    proto_put_nested(&writer->message, SAMPLE_VALUES, &writer->part);
    if (of_base)
        TRY(put_label(writer, "pprof::base", "true"));

    const Thread *thread = &profile->threads.items[profile->samples.items[sample.sample].thread];
    const Process *process = &profile->processes.items[thread->process];
    if (writer->layout->tasks == PPROF_TASKS_OWN) {
        TRY(put_task_labels(writer, "process", process->name, "pid", process->key.id));
        TRY(put_task_labels(writer, "thread", thread->name, "tid", thread->key.id));
    } else if (writer->layout->tasks == PPROF_TASKS_AS_DATADOG) {
        TRY(put_task_labels(writer, "process_name", process->name, "process_id", process->key.id));
        TRY(put_task_labels(writer, "thread_name", thread->name, "thread id", thread->key.id));
        if (writer->layout->container_id)
            TRY(put_label(writer, "container_id", writer->layout->container_id));
    }
    return end_message(writer, PROFILE_SAMPLE);
}

static Error *write_samples(Writer *writer)
{
    const Slice *stacks = writer->locations.slice;
    bool merges = writer->layout->tasks == PPROF_TASKS_MERGED, is_due = false;
    VECTOR_EACH (sample, &stacks->samples) {
        for (size_t i = 0; i < writer->columns.count; i++) {
            const Metric *metric = &writer->profile->metrics.items[writer->columns.items[i]];
            int64_t *sum = &writer->values.items[i];
            *sum = value_add(*sum, slice_value(writer->slice, metric, *sample));
        }
        is_due |= has_value(writer, sample->sample);
        if (merges && sample != vector_last(&stacks->samples) && sample[1].node == sample->node)
            continue;
        if (is_due)
            TRY(write_sample(writer, *sample));
        is_due = false;
    }
    return NULL;
}

// pprof takes the first mapping for the program. Of several, that should be the costliest one
// rather than the shell that started it. It warns if there is none, even with nothing selected.
static Error *reserve_main_mapping(Writer *writer)
{
    SCOPED(totals_free) Totals modules = {0};
    TRY(totals_compute(&modules, writer->slice, BY_MODULE));
    totals_sort(&modules, SORT_TOTAL);
    uint32_t id;
    VECTOR_EACH (group, &modules.groups)
        if (writer->profile->modules.items[group->key.id].kind == MODULE_PROGRAM)
            return table_intern(&writer->modules, &group->key.id, &id);
    for (uint32_t module = 0; module < writer->profile->modules.count; module++)
        if (writer->profile->modules.items[module].kind == MODULE_PROGRAM)
            return table_intern(&writer->modules, &module, &id);
    return NULL;
}

static Error *put_address(Writer *writer, const Frame *frame)
{
    uint32_t module_id = profile_function(writer->profile, frame->function)->key.module, mapping;
    if (module_id == MODULE_ID_NONE)
        return NULL;
    const Module *module = &writer->profile->modules.items[module_id];
    TRY(table_intern(&writer->modules, &module_id, &mapping));
    proto_put_number(&writer->message, LOCATION_MAPPING, mapping + 1);
    if (writer->layout->names_only)
        return NULL;
    proto_put_number(&writer->message, LOCATION_ADDRESS,
                     module->start + (frame->offset - module->file_offset));
    return NULL;
}

static Error *put_line(Writer *writer, const Frame *frame)
{
    bool names_only = writer->layout->names_only;
    FunctionInFile key = {frame->function, names_only ? 0 : frame->file};
    uint32_t function;
    TRY(table_intern(&writer->functions, &key, &function));
    proto_put_number(&writer->part, LINE_FUNCTION, function + 1);
    proto_put_number(&writer->part, LINE_NUMBER, names_only ? 0 : frame->line);
    proto_put_nested(&writer->message, LOCATION_LINE, &writer->part);
    return NULL;
}

static Error *write_location(Writer *writer, uint32_t innermost)
{
    const Chain *chains = writer->locations.chains.items;
    const Frame *frames = writer->profile->frames.items;
    proto_put_number(&writer->message, LOCATION_ID, chains[innermost].location);
    TRY(put_address(writer, &frames[chains[innermost].key.frame]));
    for (uint32_t at = innermost; at != NO_ID; at = chains[at].key.outer)
        TRY(put_line(writer, &frames[chains[at].key.frame]));
    return end_message(writer, PROFILE_LOCATION);
}

static Error *write_mapping(Writer *writer, uint32_t index)
{
    const Module *module = &writer->profile->modules.items[writer->modules.items[index]];
    Buffer *message = &writer->message;
    proto_put_number(message, MAPPING_ID, index + 1);
    proto_put_number(message, MAPPING_START, module->start);
    proto_put_number(message, MAPPING_LIMIT, module->limit);
    proto_put_number(message, MAPPING_FILE_OFFSET, module->file_offset);
    TRY(put_string(writer, message, MAPPING_FILE, module->path ? module->path : module->name));
    TRY(put_string(writer, message, MAPPING_BUILD_ID, module->build_id));
    // Set even where there are no lines, or pprof would replace the names with its own guesses.
    for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++)
        proto_put_number(message, flag, true);
    return end_message(writer, PROFILE_MAPPING);
}

static Error *write_function(Writer *writer, uint32_t index)
{
    FunctionInFile key = writer->functions.items[index];
    const Function *function = profile_function(writer->profile, key.function);
    Buffer *message = &writer->message;
    proto_put_number(message, FUNCTION_ID, index + 1);
    TRY(put_string(writer, message, FUNCTION_NAME, function->label));
    // pprof strips parameters and template arguments from a name that equals the symbol.
    if (function->symbol != function->label && !writer->layout->names_only)
        TRY(put_string(writer, message, FUNCTION_SYMBOL, function->symbol));
    TRY(put_string(writer, message, FUNCTION_FILE, key.file));
    if (key.file == function->key.file)
        proto_put_number(message, FUNCTION_START_LINE, function->key.line);
    return end_message(writer, PROFILE_FUNCTION);
}

// Each table is filled by writing those before it, so the file holds only what is referred to.
static Error *write_tables(Writer *writer)
{
    TRY(write_samples(writer));
    TRY(reserve_main_mapping(writer));
    VECTOR_EACH (chain, &writer->locations.used)
        TRY(write_location(writer, *chain));
    for (uint32_t i = 0; i < writer->modules.count; i++)
        TRY(write_mapping(writer, i));
    for (uint32_t i = 0; i < writer->functions.count; i++)
        TRY(write_function(writer, i));
    for (StringId i = 0; i < strings_count(&writer->strings); i++) {
        buffer_put_text(&writer->message, strings_get(&writer->strings, i));
        TRY(end_message(writer, PROFILE_STRING));
    }
    return NULL;
}

static Error *write_profile(Writer *writer)
{
    const Slice *stacks = writer->layout->stacks ? writer->layout->stacks : writer->slice;
    TRY(writer->layout->names_only ? locations_init_apart(&writer->locations, stacks)
                                   : locations_init(&writer->locations, stacks));
    TRY(write_sample_types(writer));
    TRY(write_recording(writer));
    return write_tables(writer);
}

Error *pprof_encode(const Slice *slice, const PprofLayout *layout, Buffer *plain)
{
    SCOPED(writer_free) Writer writer = {slice, slice->profile, layout};
    TRY(write_profile(&writer));
    TRY(buffer_check(&writer.out));
    buffer_put(plain, writer.out.bytes.items, buffer_size(&writer.out));
    return buffer_check(plain);
}

Error *pprof_write(FILE *stream, const Slice *slice)
{
    const Recording *recording = &slice->profile->recording;
    PprofLayout layout = {.start_unix_ns = recording->start_unix_ns,
                          .duration_ns = recording->duration_ns};
    SCOPED(writer_free) Writer writer = {slice, slice->profile, &layout};
    TRY(gzip_open(stream, &writer.gzip));
    TRY(write_profile(&writer));
    TRY(flush(&writer));
    gzip_finish(writer.gzip);
    return NULL;
}
