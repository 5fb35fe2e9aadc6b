#include "formats/web/calls.h"

#include <errno.h>

#include "base/json.h"
#include "formats/web/columns.h"
#include "formats/web/selection.h"
#include "profile/call_chart.h"

// A box takes about 6 bytes of a file, and more if it has arguments.
enum { MOST_BOXES = 100000 };

enum { MIXED_SHIFT = 2, BEGINNING_SHIFT = 3, OUTCOME_SHIFT = 5 }; // the kind lies below these

enum {
    GAPS,
    LENGTHS,
    COUNTS,
    WAITS,
    BUSY,
    LONGEST,
    FUNCTIONS,
    THREADS,
    FLAGS,
    ARGUMENTS,
    RESULTS,
    FIELDS
};

static const char *const FIELD_NAMES[FIELDS] = {"gaps",  "lengths",   "counts",    "waits",
                                                "busy",  "longest",   "functions", "threads",
                                                "flags", "arguments", "results"};

typedef struct {
    Numbers fields[FIELDS]; // by box, row after row
    Numbers row_lanes, row_sizes, thread_lanes;
    Strings texts;
    Columns columns;
} Packing;

static void packing_free(Packing *packing)
{
    for (size_t i = 0; i < FIELDS; i++)
        vector_free(&packing->fields[i]);
    vector_free(&packing->row_lanes);
    vector_free(&packing->row_sizes);
    vector_free(&packing->thread_lanes);
    strings_free(&packing->texts);
    columns_free(&packing->columns);
}

static Error *pack_box(Packing *packing, const CallBox *box, uint64_t previous_end)
{
    StringId arguments, result;
    TRY(strings_add(&packing->texts, box->values ? box->values : "", &arguments));
    TRY(strings_add(&packing->texts, box->values ? strchr(box->values, '\0') + 1 : "", &result));
    bool is_shared = box->count > 1;
    uint64_t fields[FIELDS] = {
        [GAPS] = box->start - previous_end,
        [LENGTHS] = box->end - box->start,
        [COUNTS] = box->count,
        [WAITS] = box->waits,
        [BUSY] = is_shared ? box->busy : 0,
        [LONGEST] = is_shared ? box->longest : 0,
        [FUNCTIONS] = box->function,
        [THREADS] = box->thread,
        [FLAGS] = (uint64_t)(box->kind | box->is_mixed << MIXED_SHIFT |
                             box->beginning << BEGINNING_SHIFT | box->outcome << OUTCOME_SHIFT),
        [ARGUMENTS] = arguments,
        [RESULTS] = result,
    };
    for (size_t i = 0; i < FIELDS; i++)
        TRY(vector_push(&packing->fields[i], (int64_t)fields[i]));
    return NULL;
}

static Error *pack(Packing *packing, const CallChart *chart)
{
    VECTOR_EACH (lane, &chart->lanes)
        VECTOR_EACH (row, &lane->rows) {
            TRY(vector_push(&packing->row_lanes, lane - chart->lanes.items));
            TRY(vector_push(&packing->row_sizes, (int64_t)row->boxes.count));
            VECTOR_EACH (box, &row->boxes)
                TRY(pack_box(packing, box, box == row->boxes.items ? 0 : box[-1].end));
        }
    VECTOR_EACH (lane, &chart->lanes_by_thread)
        TRY(vector_push(&packing->thread_lanes, *lane));
    return NULL;
}

static Error *put_chart(const CallChart *chart, bool is_damaged, Buffer *answer)
{
    SCOPED(packing_free) Packing packing = {0};
    TRY(pack(&packing, chart));
    buffer_put_text(answer, "{");
    json_put_real(answer, "grain", (double)chart->grain);
    json_put_integer(answer, "leftOut", (int64_t)chart->left_out);
    json_put_integer(answer, "mostLevels", MOST_CHART_LEVELS);
    json_put_boolean(answer, "isDamaged", is_damaged);
    json_put_integer(answer, "boxCount", (int64_t)chart->box_count);
    json_put_integer(answer, "rowCount", (int64_t)chart->row_count);
    json_put_integer(answer, "threadCount", (int64_t)packing.thread_lanes.count);
    json_put_literal(answer, "texts", "[");
    for (StringId id = 0; id < strings_count(&packing.texts); id++)
        json_put_text(answer, NULL, strings_get(&packing.texts, id));
    buffer_put_text(answer, "]");
    for (size_t i = 0; i < FIELDS; i++)
        TRY(columns_put(&packing.columns, answer, FIELD_NAMES[i], &packing.fields[i]));
    TRY(columns_put(&packing.columns, answer, "rowLanes", &packing.row_lanes));
    TRY(columns_put(&packing.columns, answer, "rowSizes", &packing.row_sizes));
    TRY(columns_put(&packing.columns, answer, "threadLanes", &packing.thread_lanes));
    buffer_put(answer, "}", sizeof "}");
    if (buffer_size(&packing.columns.bytes))
        buffer_put(answer, packing.columns.bytes.bytes.items, buffer_size(&packing.columns.bytes));
    return NULL;
}

static Error *narrow_threads(const Profile *profile, const char *list, CallRules *rules)
{
    AUTO_FREE bool *is_asked = NULL;
    TRY(ALLOCATE(&is_asked, profile->threads.count));
    TRY(web_mark_threads(profile, list, is_asked));
    for (size_t i = 0; i < profile->threads.count; i++)
        rules->keeps_thread[i] &= is_asked[i];
    return NULL;
}

Error *web_put_calls(const WebSource *source, const WebParameter *parameters, Buffer *answer)
{
    const Profile *profile = source->profile;
    if (!profile->events)
        return error_with_code(ENOENT, NO_EVENTS_MESSAGE,
                               profile_text(profile, profile->recording.path));
    const char *asked_range = web_parameter(parameters, "range");
    const char *threads = web_parameter(parameters, "threads");
    TimeRange range = profile->events->range;
    if (asked_range)
        TRY(web_narrow_range(asked_range, &range));
    SCOPED(call_rules_free) CallRules rules = {0};
    TRY(call_rules_init(&rules, profile, source->filter));
    if (threads)
        TRY(narrow_threads(profile, threads, &rules));
    SCOPED(call_chart_free) CallChart chart = {0};
    TRY(call_chart_build(&chart, profile->events, &rules, range, MOST_BOXES));
    return put_chart(&chart, profile->events->is_damaged, answer);
}
