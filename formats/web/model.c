#include "formats/web/model.h"

#include <math.h>

#include "base/json.h"
#include "formats/web/code.h"
#include "formats/web/columns.h"
#include "formats/web/facts.h"
#include "formats/web/tree.h"
#include "profile/comparison.h"
#include "profile/summary.h"
#include "profile/waits.h"

// Up to here, a number in JavaScript holds every integer.
static const double LARGEST_EXACT = 0x1p53;

typedef struct {
    Buffer json;
    Columns columns;
    Slice slice; // of one metric after another
    WebTree tree;
} Model;

static void model_free(Model *model)
{
    buffer_free(&model->json);
    columns_free(&model->columns);
    slice_free(&model->slice);
    web_tree_free(&model->tree);
}

static Error *put_column(Model *model, const char *key, const Numbers *numbers)
{
    return columns_put(&model->columns, &model->json, key, numbers);
}

static void open_table(Model *model, const char *key, size_t count)
{
    json_put_literal(&model->json, key, "{");
    json_put_integer(&model->json, "count", (int64_t)count);
}

static const char *kind_of(const Profile *profile, uint32_t function)
{
    static const char *const names[] = {[MODULE_NONE] = "marker",
                                        [MODULE_PROGRAM] = "program",
                                        [MODULE_LIBRARY] = "library",
                                        [MODULE_KERNEL] = "kernel",
                                        [MODULE_JIT] = "jit"};
    ModuleKind kind = profile_module_of(profile, function)->kind;
    return kind == MODULE_NONE && waits_is_kind(profile, function) ? "wait" : names[kind];
}

static Error *push_text(Strings *texts, Numbers *column, const char *text)
{
    StringId id;
    TRY(strings_add(texts, text, &id));
    return vector_push(column, id);
}

static Error *put_functions(Model *model, const Profile *profile)
{
    Buffer *json = &model->json;
    SCOPED(strings_free) Strings texts = {0};
    AUTO_VECTOR Numbers names = {0}, modules = {0}, files = {0}, lines = {0}, kinds = {0};
    AUTO_VECTOR Numbers reasons = {0};
    json_put_literal(json, "functions", "{");
    json_put_literal(json, "labels", "[");
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const Function *function = profile_function(profile, id);
        const FunctionKey *key = &function->key;
        const Module *module = profile_module_of(profile, id);
        json_put_text(json, NULL, profile_label(profile, id));
        StringId name = function->name == function->label ? 0 : function->name;
        TRY(push_text(&texts, &names, profile_text(profile, name)));
        TRY(push_text(&texts, &modules, module->kind ? profile_text(profile, module->name) : ""));
        TRY(push_text(&texts, &files, profile_text(profile, key->file)));
        TRY(push_text(&texts, &kinds, kind_of(profile, id)));
        TRY(push_text(&texts, &reasons, web_why_no_code(profile, id)));
        TRY(vector_push(&lines, key->line));
    }
    buffer_put_text(json, "]");
    json_put_literal(json, "texts", "[");
    for (StringId id = 0; id < strings_count(&texts); id++)
        json_put_text(json, NULL, strings_get(&texts, id));
    buffer_put_text(json, "]");
    TRY(put_column(model, "names", &names));
    TRY(put_column(model, "modules", &modules));
    TRY(put_column(model, "files", &files));
    TRY(put_column(model, "lines", &lines));
    TRY(put_column(model, "kinds", &kinds));
    TRY(put_column(model, "reasons", &reasons));
    buffer_put_text(json, "}");
    return NULL;
}

// A node's parent is found by climbing from the node before it.
static Error *put_tree(Model *model)
{
    const WebNode *nodes = model->tree.nodes.items;
    AUTO_VECTOR Numbers climbs = {0}, functions = {0};
    TRY(vector_resize(&climbs, model->tree.nodes.count));
    TRY(vector_resize(&functions, model->tree.nodes.count));
    for (size_t i = 1; i < model->tree.nodes.count; i++) {
        climbs.items[i] = nodes[i - 1].depth + 1 - nodes[i].depth;
        functions.items[i] = (int64_t)nodes[i].function * 2 + nodes[i].inlined;
    }
    open_table(model, "tree", model->tree.nodes.count);
    TRY(put_column(model, "climbs", &climbs));
    TRY(put_column(model, "functions", &functions));
    buffer_put_text(&model->json, "}");
    return NULL;
}

static Error *put_rows(Model *model)
{
    AUTO_VECTOR Numbers gaps = {0}, threads = {0};
    uint32_t previous = 0;
    VECTOR_EACH (row, &model->tree.rows) {
        TRY(vector_push(&gaps, row->node - previous));
        TRY(vector_push(&threads, row->thread));
        previous = row->node;
    }
    open_table(model, "rows", model->tree.rows.count);
    TRY(put_column(model, "nodes", &gaps));
    TRY(put_column(model, "threads", &threads));
    buffer_put_text(&model->json, "}");
    return NULL;
}

static Error *put_values(Model *model, bool of_base)
{
    const Slice *slice = &model->slice;
    AUTO_VECTOR Numbers values = {0};
    TRY(vector_resize(&values, model->tree.rows.count));
    VECTOR_EACH (sample, &slice->samples) {
        int64_t *value = &values.items[model->tree.row_of_sample[sample->sample]];
        if (sample_is_of_base(slice->profile, sample->sample) == of_base)
            *value = value_add(*value, slice_value(slice, slice->metric, *sample));
    }
    return put_column(model, of_base ? "base" : "values", &values);
}

// Indices into the selected part of the metric's timeline, by row and then by time.
static Error *order_by_row(const Model *model, IdVector *order)
{
    const Metric *metric = model->slice.metric;
    const uint32_t *row_of = model->tree.row_of_sample;
    size_t row_count = model->tree.rows.count;
    AUTO_FREE uint32_t *starts = NULL;
    TRY(ALLOCATE(&starts, row_count + 1));
    VECTOR_EACH (timed, &metric->timeline)
        if (row_of[timed->sample] != NO_ID)
            starts[row_of[timed->sample] + 1]++;
    for (size_t row = 0; row < row_count; row++)
        starts[row + 1] += starts[row];
    TRY(vector_resize(order, starts[row_count]));
    for (uint32_t i = 0; i < metric->timeline.count; i++) {
        uint32_t row = row_of[metric->timeline.items[i].sample];
        if (row != NO_ID)
            order->items[starts[row]++] = i;
    }
    return NULL;
}

// Rows are given as gaps, and so are the steps within a row.
static Error *put_timeline(Model *model)
{
    const Profile *profile = model->slice.profile;
    AUTO_VECTOR IdVector order = {0};
    TRY(order_by_row(model, &order));
    AUTO_VECTOR Numbers rows = {0}, steps = {0}, values = {0};
    int64_t last_row = 0, last_step = 0;
    VECTOR_EACH (index, &order) {
        const TimedValue *timed = &model->slice.metric->timeline.items[*index];
        int64_t row = model->tree.row_of_sample[timed->sample];
        int64_t step = (int64_t)((timed->time - profile->stretch.from.time) / profile->time_step);
        if (!values.count || row != last_row || step != last_step) {
            TRY(vector_push(&rows, row - last_row));
            TRY(vector_push(&steps, row == last_row ? step - last_step : step));
            TRY(vector_push(&values, 0));
        }
        *vector_last(&values) = value_add(*vector_last(&values), timed->value);
        last_row = row;
        last_step = step;
    }
    open_table(model, "timeline", values.count);
    TRY(put_column(model, "rows", &rows));
    TRY(put_column(model, "steps", &steps));
    TRY(put_column(model, "values", &values));
    buffer_put_text(&model->json, "}");
    return NULL;
}

static void put_noise_rule(Buffer *json, NoiseRule rule)
{
    json_put_literal(json, "noise", "{");
    json_put_real(json, "grain", rule.grain);
    json_put_real(json, "baseGrain", rule.base_grain);
    json_put_boolean(json, "sharesSamples", rule.shares_samples);
    json_put_real(json, "turnover", rule.turnover);
    json_put_real(json, "deviations", rule.deviations);
    json_put_real(json, "tolerance", rule.tolerance);
    json_put_real(json, "drift", rule.drift);
    buffer_put_text(json, "}");
}

static bool sums_are_exact(const Slice *slice)
{
    double sums[2] = {0}; // now, and in the base
    VECTOR_EACH (sample, &slice->samples)
        sums[sample_is_of_base(slice->profile, sample->sample)] +=
            fabs((double)metric_value(slice->metric, sample->sample));
    return fmax(sums[0], sums[1]) <= LARGEST_EXACT;
}

static Error *put_words(Buffer *json, const Slice *slice)
{
    SCOPED(buffer_free) Buffer summary = {0};
    slice_summarize(slice, &summary);
    json_put_text(json, "summary", buffer_text(&summary));
    SCOPED(notes_free) Notes notes = {0};
    TRY(notes_collect(slice, &notes));
    if (!sums_are_exact(slice))
        TRY(notes_add(&notes, "the page rounds sums beyond 2^53; 'dprof report' has exact ones"));
    json_put_literal(json, "notes", "[");
    VECTOR_EACH (note, &notes)
        json_put_text(json, NULL, *note);
    buffer_put_text(json, "]");
    return buffer_check(&summary);
}

static Error *put_metric(Model *model)
{
    Buffer *json = &model->json;
    const Slice *slice = &model->slice;
    const Metric *metric = slice->metric;
    json_put_literal(json, NULL, "{");
    json_put_text(json, "name", profile_text(slice->profile, metric->name));
    json_put_text(json, "unit", units_name(metric->unit));
    json_put_integer(json, "total", slice_total(slice));
    json_put_integer(json, "unfilteredTotal", slice->unfiltered_total);
    json_put_boolean(json, "isEstimated", metric->is_estimated);
    json_put_boolean(json, "isHeap", metric->heap);
    json_put_boolean(json, "isLevel", metric->timing == TIMING_CHANGES);
    json_put_boolean(json, "isOfCalls", metric->calls);
    json_put_boolean(json, "countsLeaves", metric->calls == CALL_COUNT);
    TRY(put_words(json, slice));
    TRY(put_values(model, false));
    if (slice->profile->base.is_present) {
        TRY(put_values(model, true));
        put_noise_rule(json, change_noise_rule(slice));
    } else {
        json_put_literal(json, "base", "null");
        json_put_literal(json, "noise", "null");
    }
    if (metric->timing && slice->profile->time_step)
        TRY(put_timeline(model));
    else
        json_put_literal(json, "timeline", "null");
    buffer_put_text(json, "}");
    return NULL;
}

// With a base, only those that both have, as for --metric.
static Error *put_metrics(Model *model, const WebSource *source)
{
    Profile *profile = source->profile;
    json_put_literal(&model->json, "metrics", "[");
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const Metric *metric = &profile->metrics.items[id];
        if (profile->base.is_present && !metric->in_base)
            continue;
        if (metric != model->slice.metric)
            TRY(slice_build(&model->slice, profile, source->filter, id));
        TRY(put_metric(model));
    }
    buffer_put_text(&model->json, "]");
    return NULL;
}

Error *web_put_model(const WebSource *source, const WebParameter *parameters, Buffer *answer)
{
    SCOPED(model_free) Model model = {0};
    TRY(slice_build(&model.slice, source->profile, source->filter, source->metric));
    TRY(web_tree_build(&model.tree, &model.slice));
    buffer_put_text(&model.json, "{");
    web_put_facts(&model.json, source);
    TRY(put_functions(&model, source->profile));
    TRY(put_tree(&model));
    TRY(put_rows(&model));
    TRY(put_metrics(&model, source));
    buffer_put_text(&model.json, "}");
    TRY(buffer_check(&model.json));
    buffer_put(answer, model.json.bytes.items, buffer_size(&model.json));
    buffer_put(answer, "", 1);
    buffer_put(answer, model.columns.bytes.bytes.items, buffer_size(&model.columns.bytes));
    return NULL;
}
