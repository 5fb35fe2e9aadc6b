#include "profile/comparison.h"

#include <math.h>
#include <stdio.h>

#include "profile/counterparts.h"
#include "profile/noise.h"

// Keeps the base's tasks apart from the profile's, even if both come from one trace.
static const uint64_t BASE_TASK = UINT64_C(1) << 63;

typedef struct {
    Profile *profile;
    const Profile *base;
    Counterparts ids;
    uint32_t *frames, *stacks, *threads; // the profile's ids, by the base's
} Merger;

static void merger_free(Merger *merger)
{
    counterparts_free(&merger->ids);
    free(merger->frames);
    free(merger->stacks);
    free(merger->threads);
}

// Turns one of the base's strings into the profile's.
static Error *adopt(Merger *merger, StringId *string)
{
    return strings_add(&merger->profile->strings, profile_text(merger->base, *string), string);
}

static Error *add_modules(Merger *merger)
{
    for (size_t i = 0; i < merger->base->modules.count; i++) {
        if (merger->ids.modules[i] != NO_ID)
            continue;
        Module module = merger->base->modules.items[i];
        StringId *strings[] = {&module.path,    &module.name,       &module.build_id,
                               &module.symbols, &module.debug_file, &module.advice};
        for (size_t j = 0; j < COUNT_OF(strings); j++)
            TRY(adopt(merger, strings[j]));
        module.identity = NULL;
        merger->ids.modules[i] = (uint32_t)merger->profile->modules.count;
        TRY(vector_push(&merger->profile->modules, module));
    }
    return NULL;
}

static Error *add_functions(Merger *merger)
{
    for (size_t i = 0; i < merger->base->functions.count; i++) {
        if (merger->ids.functions[i] != NO_ID)
            continue;
        Function function = merger->base->functions.items[i];
        function.key.module = merger->ids.modules[function.key.module];
        // Another build may have a different function at the same address.
        if (function.unnamed)
            TRY(strings_add_format(&merger->profile->strings, &function.key.signature, "%s (base)",
                                   profile_text(merger->base, function.name)));
        else
            TRY(adopt(merger, &function.key.signature));
        TRY(adopt(merger, &function.key.file));
        TRY(adopt(merger, &function.name));
        TRY(adopt(merger, &function.symbol));
        TRY(profile_add_function(merger->profile, &function, &merger->ids.functions[i]));
    }
    return profile_label_functions(merger->profile);
}

static Error *add_stacks(Merger *merger)
{
    const Profile *base = merger->base;
    TRY(ALLOCATE(&merger->frames, base->frames.count));
    for (size_t i = 0; i < base->frames.count; i++) {
        Frame frame = base->frames.items[i];
        frame.function = merger->ids.functions[frame.function];
        TRY(adopt(merger, &frame.file));
        TRY(table_intern(&merger->profile->frames, &frame, &merger->frames[i]));
    }
    TRY(ALLOCATE(&merger->stacks, base->stacks.count));
    for (size_t i = 1; i < base->stacks.count; i++) {
        StackNode node = base->stacks.items[i];
        TRY(profile_add_stack(merger->profile, merger->stacks[node.parent],
                              merger->frames[node.frame], &merger->stacks[i]));
    }
    return NULL;
}

// A task is named after its program, so it follows a program that was renamed.
static Error *adopt_task_name(Merger *merger, StringId *name)
{
    Profile *profile = merger->profile;
    const char *text = profile_text(merger->base, *name);
    for (size_t i = 0; i < merger->base->modules.count; i++) {
        const Module *module = &merger->base->modules.items[i];
        StringId now = profile->modules.items[merger->ids.modules[i]].name;
        if (module->kind == MODULE_PROGRAM &&
            strncmp(profile_text(merger->base, module->name), text, LONGEST_TASK_NAME) == 0)
            return strings_add_format(&profile->strings, name, "%.*s", LONGEST_TASK_NAME,
                                      profile_text(profile, now));
    }
    return adopt(merger, name);
}

static Error *add_threads(Merger *merger)
{
    Profile *profile = merger->profile;
    TRY(ALLOCATE(&merger->threads, merger->base->threads.count));
    for (size_t i = 0; i < merger->base->threads.count; i++) {
        Thread thread = merger->base->threads.items[i];
        Process process = merger->base->processes.items[thread.process];
        process.key.start_time ^= BASE_TASK;
        TRY(adopt_task_name(merger, &process.name));
        TRY(table_intern(&profile->processes, &process.key, &thread.process));
        profile->processes.items[thread.process] = process;
        thread.key.start_time ^= BASE_TASK;
        thread.in_base = true;
        TRY(adopt_task_name(merger, &thread.name));
        TRY(profile_add_thread(profile, &thread, &merger->threads[i]));
    }
    return NULL;
}

// What the base's sums would be multiplied by, had the same share of its time been recorded.
static double gap_factor(const Merger *merger, const ComparisonOptions *options)
{
    double own = 1 - merger->profile->recording.gap_share;
    double base = 1 - merger->base->recording.gap_share;
    return options->evens_gaps && !options->normalize && base > 0 ? own / base : 1;
}

static int64_t scaled_total(const Merger *merger, const Metric *source, const Metric *target,
                            const ComparisonOptions *options)
{
    static const double LARGEST = 0x1p62;
    double factor = HEAP_METRICS[source->heap].is_level ? 1 : gap_factor(merger, options);
    int64_t total = metric_total(source);
    return options->normalize ? metric_total(target)
           : factor == 1      ? total
                              : llround(fmax(fmin(factor * (double)total, LARGEST), 0));
}

static Error *add_values(Merger *merger, const Metric *source, uint32_t metric,
                         const ComparisonOptions *options)
{
    Metric *target = &merger->profile->metrics.items[metric];
    target->in_base = true;
    target->base_sample_count = source->sample_count;
    int64_t base_total = metric_total(source);
    int64_t wanted_total = scaled_total(merger, source, target, options);
    bool is_scaled = base_total > 0 && wanted_total != base_total;
    target->is_estimated |= source->is_estimated;
    target->base_grain =
        source->grain * (is_scaled ? (double)wanted_total / (double)base_total : 1);
    __int128 exact = 0; // the running sum is scaled, so that rounding does not add up
    int64_t given = 0;
    for (uint32_t i = 0; i < source->values.count; i++) {
        int64_t value = source->values.items[i];
        if (is_scaled) {
            exact += (__int128)value * wanted_total;
            value = change_of(given, (int64_t)(exact / base_total));
            given = value_add(given, value);
        }
        Sample sample = merger->base->samples.items[i];
        sample = (Sample){merger->stacks[sample.stack], merger->threads[sample.thread]};
        TRY(profile_add_value(merger->profile, sample, metric, value));
    }
    return NULL;
}

static const char *first_metric_name(const Profile *profile)
{
    return profile->metrics.count ? profile_text(profile, profile->metrics.items[0].name)
                                  : "nothing";
}

// A profile counts the samples of its first metric, so the counts compare only if that does, or if
// one side has nothing but counts.
static bool counts_compare(const Profile *base, const Profile *profile)
{
    const char *before = first_metric_name(base), *after = first_metric_name(profile);
    return strcmp(before, after) == 0 || strcmp(before, SAMPLES_METRIC) == 0 ||
           strcmp(after, SAMPLES_METRIC) == 0;
}

static const Metric *base_metric(const Profile *base, const Profile *profile, const Metric *own)
{
    if (strcmp(profile_text(profile, own->name), SAMPLES_METRIC) == 0 &&
        !counts_compare(base, profile))
        return NULL;
    VECTOR_EACH (metric, &base->metrics)
        if (metric->unit == own->unit &&
            strcmp(profile_text(base, metric->name), profile_text(profile, own->name)) == 0)
            return metric;
    return NULL;
}

static Error *require_common_metric(const Profile *profile, const Profile *base)
{
    VECTOR_EACH (metric, &profile->metrics)
        if (base_metric(base, profile, metric))
            return NULL;
    return error_new("%s measures %s and %s measures %s, so they have no metric in common; record "
                     "both with the same options",
                     profile_text(base, base->recording.path), first_metric_name(base),
                     profile_text(profile, profile->recording.path), first_metric_name(profile));
}

Error *profile_add_base(Profile *profile, const Profile *base, const ComparisonOptions *options)
{
    const Profile *compared = base->base.is_present ? base : profile;
    if (compared->base.is_present)
        return error_new("%s is a comparison already; show it alone, with 'dprof report -i'",
                         profile_text(compared, compared->recording.path));
    TRY(require_common_metric(profile, base));
    SCOPED(merger_free) Merger merger = {profile, base};
    TRY(counterparts_find(&merger.ids, profile, base));
    TRY(add_modules(&merger));
    TRY(add_functions(&merger));
    TRY(add_stacks(&merger));
    TRY(add_threads(&merger));
    profile->base = (Base){.is_present = true,
                           .is_imported = base->recording.format,
                           .start_unix_ns = base->recording.start_unix_ns,
                           .clock = base->stretch.clock,
                           .is_normalized = options->normalize,
                           .deviations = noise_deviations(profile),
                           .tolerance_percent = options->tolerance_percent,
                           .count_tolerance_percent = options->count_tolerance_percent};
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        const Metric *source = base_metric(base, profile, &profile->metrics.items[i]);
        if (!source)
            continue;
        TRY(add_values(&merger, source, i, options));
        TRY(noise_measure_drift(profile, &profile->metrics.items[i], options->tolerance_percent));
    }
    const char *path = profile_text(base, base->recording.path);
    bool has_same_path = strcmp(path, profile_text(profile, profile->recording.path)) == 0;
    VECTOR_EACH (note, &base->notes)
        TRY(profile_add_note_on(profile, note->topic, "in %s, %s",
                                has_same_path ? "the base" : path, profile_text(base, note->text)));
    if (gap_factor(&merger, options) != 1)
        TRY(profile_add_note(profile,
                             "the base's sums are multiplied by %.3g, as if the same share of "
                             "both times had been recorded",
                             gap_factor(&merger, options)));
    if (base->recording.kernel_sampled != profile->recording.kernel_sampled &&
        !base->recording.format && !profile->recording.format)
        TRY(profile_add_note_on(profile, TOPIC_SAMPLES,
                                "only one of the traces includes time in the kernel; record "
                                "both as the same user"));

    return strings_add(&profile->strings, path, &profile->base.path);
}

// A twin's twin is the thread itself.
Error *profile_add_base_thread(Profile *profile, uint32_t *thread)
{
    Thread twin = profile->threads.items[*thread];
    Process process = profile->processes.items[twin.process];
    process.key.start_time ^= BASE_TASK;
    TRY(table_intern(&profile->processes, &process.key, &twin.process));
    profile->processes.items[twin.process] = process;
    twin.key.start_time ^= BASE_TASK;
    twin.in_base = !twin.in_base;
    return profile_add_thread(profile, &twin, thread);
}

void profile_compare_since(Profile *profile, Moment since)
{
    profile->base = (Base){.is_present = true,
                           .since = since,
                           .path = profile->recording.path,
                           .deviations = noise_deviations(profile)};
    VECTOR_EACH (metric, &profile->metrics) {
        metric->in_base = true;
        metric->drift = 1;
    }
}

Error *profile_subtract_since(Profile *profile)
{
    for (uint32_t i = 0, count = (uint32_t)profile->samples.count; i < count; i++) {
        if (!sample_is_of_base(profile, i))
            continue;
        Sample own = profile->samples.items[i];
        TRY(profile_add_base_thread(profile, &own.thread));
        for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
            int64_t value = metric_value(&profile->metrics.items[metric], i);
            if (!value)
                continue;
            profile->metrics.items[metric].values.items[i] = 0;
            TRY(profile_add_value(profile, own, metric, change_of(value, 0)));
        }
    }
    profile->base = (Base){0};
    profile->heap.holds_changes = true;
    VECTOR_EACH (metric, &profile->metrics)
        metric->in_base = false;
    return NULL;
}

void profile_compare_within(Profile *profile)
{
    profile_compare_since(profile, (Moment){0});
    profile->base.tolerance_percent = USUAL_TOLERANCE_PERCENT;
}

ShortText change_text(Unit unit, int64_t before, int64_t after)
{
    enum { WIDTH = 10 };
    ShortText text;
    snprintf(text.text, sizeof text.text, "%s%.30s", after > before ? "+" : "",
             units_format_within(unit, change_of(before, after), WIDTH - (after > before)).text);
    return text;
}

ShortText change_percent_text(int64_t before, int64_t after)
{
    ShortText text = {""};
    double percent = units_percent(change_of(before, after), before);
    if (before && after)
        snprintf(text.text, sizeof text.text, percent < 999.5 ? "%+.*f%%" : "%.*fx",
                 fabs(percent) < 99.95, percent < 999.5 ? percent : percent / 100 + 1);
    else if (before || after)
        snprintf(text.text, sizeof text.text, "%s", after ? "new" : "gone");
    return text;
}
