#include "formats/import/pprof_metrics.h"

#include <strings.h>

#include "formats/pprof/heap_types.h"

typedef struct {
    const char *name; // singular
    Unit unit;
    int64_t scale;
} KnownUnit;

static const KnownUnit *find_unit(const char *name)
{
    static const KnownUnit units[] = {
        {"", UNIT_COUNT, 1},
        {"count", UNIT_COUNT, 1},
        {"sample", UNIT_COUNT, 1},
        {"object", UNIT_COUNT, 1},
        {"nanosecond", UNIT_NANOSECONDS, 1},
        {"ns", UNIT_NANOSECONDS, 1},
        {"microsecond", UNIT_NANOSECONDS, NS_PER_US},
        {"us", UNIT_NANOSECONDS, NS_PER_US},
        {"millisecond", UNIT_NANOSECONDS, NS_PER_MS},
        {"ms", UNIT_NANOSECONDS, NS_PER_MS},
        {"second", UNIT_NANOSECONDS, NS_PER_SECOND},
        {"s", UNIT_NANOSECONDS, NS_PER_SECOND},
        {"byte", UNIT_BYTES, 1},
        {"kilobyte", UNIT_BYTES, 1 << 10},
        {"kb", UNIT_BYTES, 1 << 10},
        {"megabyte", UNIT_BYTES, 1 << 20},
        {"mb", UNIT_BYTES, 1 << 20},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t size = strlen(units[i].name);
        if (strncasecmp(name, units[i].name, size) == 0 &&
            (!name[size] || (size > 2 && strcmp(name + size, "s") == 0)))
            return &units[i];
    }
    return NULL;
}

static Error *read_type(PprofMessage *message, PprofType type, const char **name, const char **unit)
{
    StringId name_id, unit_id;
    TRY(pprof_string(message, type.name, &name_id));
    TRY(pprof_string(message, type.unit, &unit_id));
    *name = profile_text(message->import->profile, name_id);
    *unit = profile_text(message->import->profile, unit_id);
    return NULL;
}

static Metric *metric_named(Profile *profile, const char *name)
{
    VECTOR_EACH (metric, &profile->metrics)
        if (strcmp(profile_text(profile, metric->name), name) == 0)
            return metric;
    return NULL;
}

static const char *own_name(const char *name, Unit unit)
{
    for (size_t i = 0; i < COUNT_OF(PPROF_HEAP_TYPES); i++) {
        const HeapMetricType *type = &HEAP_METRICS[PPROF_HEAP_TYPES[i].metric];
        if (strcmp(name, PPROF_HEAP_TYPES[i].name) == 0 && type->unit == unit)
            return type->name;
    }
    return *name ? name : "value";
}

static Error *add_metric(Import *import, const char *type, const char *unit_name, size_t index,
                         PprofColumn *column)
{
    const KnownUnit *known = find_unit(unit_name);
    Unit unit = known ? known->unit : UNIT_COUNT;
    const char *name = own_name(type, unit);
    AUTO_FREE char *distinct = NULL;
    for (size_t number = index + 1; metric_named(import->profile, name); number++) {
        free(TAKE(distinct));
        TRY(memory_format(&distinct, "%s-%zu", own_name(type, unit), number));
        name = distinct;
    }
    column->scale = known ? known->scale : 1;
    TRY(import_add_metric(import, name, unit, &column->metric));
    return known ? NULL : profile_add_note(import->profile, "%s is in %s", name, unit_name);
}

Error *pprof_add_metrics(PprofMessage *message, PprofColumn *columns)
{
    Profile *profile = message->import->profile;
    size_t count = message->types.count, chosen = count - 1;
    // As in a trace, the count of samples comes after the metric that it is of.
    for (int wants_samples = 0; wants_samples <= 1; wants_samples++) {
        for (size_t i = 0; i < count; i++) {
            const char *name, *unit;
            TRY(read_type(message, message->types.items[i], &name, &unit));
            if ((strcmp(name, SAMPLES_METRIC) == 0) == wants_samples)
                TRY(add_metric(message->import, name, unit, i, &columns[i]));
        }
    }
    Bytes wanted = message->strings.items[message->default_type];
    for (size_t i = count; wanted.size && i--;)
        if (bytes_equal(wanted, message->strings.items[message->types.items[i].name]))
            chosen = i;
    profile->recording.default_metric = profile->metrics.items[columns[chosen].metric].name;
    return NULL;
}

Error *pprof_describe_sampling(PprofMessage *message)
{
    Profile *profile = message->import->profile;
    const char *name, *unit_name;
    TRY(read_type(message, message->period_type, &name, &unit_name));
    const KnownUnit *unit = find_unit(unit_name);
    int64_t period;
    if (__builtin_mul_overflow((int64_t)message->period, unit ? unit->scale : 1, &period) ||
        period < 0)
        period = 0;
    import_describe_heap(message->import, unit && unit->unit == UNIT_BYTES ? (uint64_t)period : 0);
    Metric *sampled = metric_named(profile, name), *samples = metric_named(profile, SAMPLES_METRIC);
    if (sampled && sampled->unit == UNIT_NANOSECONDS && period > 1)
        sampled->frequency = (NS_PER_SECOND + (uint64_t)period / 2) / (uint64_t)period;
    if (sampled)
        sampled->period = (uint64_t)period;
    if (samples && samples->unit == UNIT_COUNT && metric_total(samples) > 0) {
        profile->recording.samples = samples->sample_count = (uint64_t)metric_total(samples);
        if (sampled && !sampled->heap)
            sampled->sample_count = samples->sample_count;
    }
    return NULL;
}
