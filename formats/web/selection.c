#include "formats/web/selection.h"

#include <errno.h>

#include "formats/web/facts.h"
#include "formats/web/pattern_cost.h"
#include "profile/rule_reach.h"

enum { MOST_PATTERNS = 100, PATTERN_SECONDS = 2 };

// The page's rules, and the texts that they point into.
typedef struct {
    Filter filter;
    char *texts[RULE_HIDE + 1];
} Rules;

static void rules_free(Rules *rules)
{
    filter_free(&rules->filter);
    for (size_t i = 0; i < COUNT_OF(rules->texts); i++)
        free(rules->texts[i]);
}

static Error *blame_request(Error *error)
{
    return error_recode(error, EINVAL);
}

Error *web_narrow_range(const char *text, TimeRange *range)
{
    TimeRange asked = {0};
    TRY(blame_request(units_parse_range(text, &asked)));
    range->from = LARGER(range->from, asked.from);
    range->to = range->to && asked.to ? SMALLER(range->to, asked.to) : LARGER(range->to, asked.to);
    if (!range->to || range->from < range->to)
        return NULL;
    return error_with_code(EINVAL, "the range %s lies outside the time that is served; clear it",
                           text);
}

static Error *parse_steps(const char *text, TimeRange *range)
{
    AUTO_FREE char *from = NULL;
    TRY(memory_format(&from, "%s", text));
    char *to = strchr(from, '-');
    if (!to)
        return error_with_code(EINVAL, "'%s' is no range of steps; give FIRST-END", text);
    *to++ = '\0';
    TRY(blame_request(units_parse_whole(from, 0, INT64_MAX, &range->from)));
    return blame_request(units_parse_whole(to, range->from, INT64_MAX, &range->to));
}

static Error *add_pattern(const WebSource *source, Filter *filter, RuleAction action,
                          const char *pattern, uint64_t deadline)
{
    if (filter->rules.count - source->filter->rules.count == MOST_PATTERNS)
        return error_new("there are more than %d patterns, which is the limit; use fewer",
                         MOST_PATTERNS);
    TRY(pattern_check_form(pattern));
    TRY(filter_add_pattern(filter, action, pattern));
    TRY(rule_check_name(vector_last(&filter->rules), source->profile));
    return pattern_check_speed(vector_last(&filter->rules), source->profile, deadline);
}

static Error *parse_rules(const WebSource *source, const WebParameter *parameters, Rules *rules)
{
    static const char *const keys[] = {
        [RULE_FOCUS] = "focus", [RULE_IGNORE] = "ignore", [RULE_HIDE] = "hide"};
    // They are compiled anew so that one filter owns them all.
    VECTOR_EACH (rule, &source->filter->rules)
        TRY(filter_add_pattern(&rules->filter, rule->action, rule->text));
    uint64_t deadline = clock_ns(CLOCK_THREAD_CPUTIME_ID) + PATTERN_SECONDS * NS_PER_SECOND;
    for (size_t action = 0; action < COUNT_OF(keys); action++) {
        const char *lines = web_parameter(parameters, keys[action]);
        TRY(memory_format(&rules->texts[action], "%s", lines ? lines : ""));
        for (char *rest = rules->texts[action], *line; (line = strtok_r(rest, "\n", &rest));)
            TRY(add_pattern(source, &rules->filter, (RuleAction)action, line, deadline));
    }
    return NULL;
}

Error *web_mark_threads(const Profile *profile, const char *list, bool *is_kept)
{
    AUTO_FREE char *copy = NULL;
    TRY(memory_format(&copy, "%s", list));
    for (char *rest = copy, *word; (word = strtok_r(rest, ".", &rest));) {
        uint64_t thread;
        TRY(blame_request(units_parse_whole(word, 0, UINT32_MAX, &thread)));
        if (thread < profile->threads.count)
            is_kept[thread] = true;
    }
    return NULL;
}

// By sample, or left NULL where the metric's own values stand. As valuesInSteps of data.js.
static Error *sum_steps(const Slice *slice, const char *text, int64_t **values)
{
    const Profile *profile = slice->profile;
    TimeRange steps = {0};
    TRY(parse_steps(text, &steps));
    // At the very end, what a process held as it exited still counts.
    if (slice->metric->timing == TIMING_CHANGES && steps.to >= web_step_count(profile))
        return NULL;
    TRY(ALLOCATE(values, profile->samples.count));
    VECTOR_EACH (timed, &slice->metric->timeline) {
        uint64_t start = profile->stretch.from.time;
        uint64_t step = (LARGER(timed->time, start) - start) / profile->time_step;
        if (step < steps.to && (step >= steps.from || slice->metric->timing == TIMING_CHANGES))
            (*values)[timed->sample] = value_add((*values)[timed->sample], timed->value);
    }
    return NULL;
}

static Error *narrow(Slice *slice, const char *threads, const char *steps)
{
    const Profile *profile = slice->profile;
    AUTO_FREE bool *is_kept = NULL;
    TRY(ALLOCATE(&is_kept, profile->threads.count));
    if (threads)
        TRY(web_mark_threads(profile, threads, is_kept));
    AUTO_FREE int64_t *values = NULL;
    if (steps && slice->metric->timing != TIMING_NONE && profile->time_step)
        TRY(sum_steps(slice, steps, &values));
    VECTOR_EACH (node, &slice->nodes) {
        node->self = node->total = 0;
        node->first_child = NO_ID;
    }
    slice->bases.count = 0;
    VECTOR_EACH (each, &slice->samples) {
        if (sample_is_of_base(profile, each->sample) ||
            (threads && !is_kept[profile->samples.items[each->sample].thread]))
            continue;
        int64_t *self = &slice->nodes.items[each->node].self;
        *self = value_add(*self,
                          values ? values[each->sample] : slice_value(slice, slice->metric, *each));
    }
    slice_sum_up(slice);
    return NULL;
}

Error *web_select(const WebSource *source, const WebParameter *parameters, Slice *slice)
{
    uint32_t metric = source->metric;
    const char *name = web_parameter(parameters, "metric");
    if (name)
        TRY(blame_request(profile_find_metric(source->profile, name, &metric)));
    SCOPED(rules_free) Rules rules = {0};
    TRY(blame_request(parse_rules(source, parameters, &rules)));
    Filter filter = *source->filter;
    filter.rules = rules.filter.rules;
    TRY(slice_build(slice, source->profile, &filter, metric));
    const char *threads = web_parameter(parameters, "threads");
    const char *steps = web_parameter(parameters, "steps");
    return threads || steps ? narrow(slice, threads, steps) : NULL;
}
