#include "cmd/agent/event_choice.h"

#include <inttypes.h>
#include <stdio.h>

#include "cmd/record_sampler.h"

// ddprof's name, perf's, and ddprof's rate.
static const struct {
    const char *name, *perf_name;
    uint64_t frequency, period;
} counters[] = {
    {"hCPU", "cycles", 99},
    {"hREF", "ref-cycles", 1000},
    {"hINST", "instructions", 1000},
    {"hCREF", "cache-references", 0, 999},
    {"hCMISS", "cache-misses", 0, 999},
    {"hBRANCH", "branches", 0, 999},
    {"hBMISS", "branch-misses", 0, 999},
    {"hBUS", "bus-cycles", 1000},
    {"hBSTF", "stalled-cycles-frontend", 1000},
    {"hBSTB", "stalled-cycles-backend", 1000},
    {"sPF", "page-faults", 0, 1},
    {"sCS", "context-switches", 0, 1},
    {"sMig", "cpu-migrations", 99},
    {"sPFMAJ", "major-faults", 0, 99},
    {"sPFMIN", "minor-faults", 0, 99},
    {"sALGN", "alignment-faults", 99},
    {"sEMU", "emulation-faults", 99},
};

// One event, as it was written.
typedef struct {
    const char *name, *group, *mode;
    uint64_t frequency, period;
    bool is_period_negative;
} EventTerms;

void event_choice_free(EventChoice *choice)
{
    vector_free(&choice->others);
}

static bool is_among(const char *key, const char *words)
{
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (size == strlen(key) && strncmp(key, words, size) == 0)
            return true;
    }
    return false;
}

static Error *read_term(EventChoice *choice, EventTerms *terms, char *term)
{
    // perf's NAME/period=N/ is all a name.
    char *value = term + strcspn(term, "=/");
    if (*value != '=' && terms->name)
        return error_new("'%s' follows the event %s; put a semicolon between events", term,
                         terms->name);
    if (*value != '=') {
        terms->name = term;
        return NULL;
    }
    *value++ = '\0';
    if (is_among(term, "f freq frequency"))
        return units_parse_whole(value, 1, MOST_HZ, &terms->frequency);
    if (is_among(term, "p per period")) {
        terms->is_period_negative = *value == '-';
        return units_parse_whole(value + terms->is_period_negative, 1, INT64_MAX, &terms->period);
    }
    if (is_among(term, "e ev event eventname"))
        terms->name = value;
    else if (is_among(term, "g gr group groupname"))
        terms->group = value;
    else if (is_among(term, "m mode"))
        terms->mode = value;
    else if (is_among(term, "st stack_sample_size l label"))
        snprintf(choice->ignored_key, sizeof choice->ignored_key, "%s",
                 *term == 'l' ? "label" : "st");
    else
        return error_new("the key '%s' is not honoured; use period, freq or mode", term);
    return NULL;
}

static Error *add_allocations(EventChoice *choice, const EventTerms *terms)
{
    const char *mode = terms->mode ? terms->mode : "s";
    if (!*mode || mode[strspn(mode, "slaSLA")])
        return error_new("'%s' is not a mode; use s for allocations, l for the live heap, or sl",
                         mode);
    if (terms->frequency || terms->period > LONGEST_HEAP_INTERVAL)
        return error_new("sALLOC is sampled by bytes; give a period from 1 to %d",
                         LONGEST_HEAP_INTERVAL);
    choice->with_allocations |= strpbrk(mode, "saSA") != NULL;
    choice->with_live_heap |= strpbrk(mode, "laLA") != NULL;
    choice->has_fixed_gaps |= terms->is_period_negative && terms->period > 1;
    if (terms->period)
        choice->heap_interval = terms->period;
    return NULL;
}

static Error *add_cpu(EventChoice *choice, const EventTerms *terms)
{
    if (terms->period && (terms->period < NS_PER_SECOND / MOST_HZ || terms->period > NS_PER_SECOND))
        return error_new("the period of sCPU is in ns; give one from %" PRIu64 " to %" PRIu64,
                         NS_PER_SECOND / MOST_HZ, NS_PER_SECOND);
    choice->with_cpu = true;
    if (terms->period)
        choice->frequency = (NS_PER_SECOND + terms->period / 2) / terms->period;
    else if (terms->frequency)
        choice->frequency = terms->frequency;
    return NULL;
}

static Error *add_counter(EventChoice *choice, EventTerms terms)
{
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        if (strcmp(terms.name, counters[i].name) != 0)
            continue;
        terms.name = counters[i].perf_name;
        if (!terms.frequency && !terms.period) {
            terms.frequency = counters[i].frequency;
            terms.period = counters[i].period;
        }
    }
    SCOPED(buffer_free) Buffer text = {0};
    if (terms.group)
        buffer_put_format(&text, "%s:", terms.group);
    buffer_put_text(&text, terms.name);
    if (terms.period || terms.frequency)
        buffer_put_format(&text, "/%s=%" PRIu64 "/", terms.period ? "period" : "freq",
                          terms.period + terms.frequency);
    EventSpec event;
    TRY(event_parse(buffer_text(&text), &event));
    TRY(record_sampler_admit_event(&event, choice->others.items, choice->others.count));
    return vector_push(&choice->others, event);
}

static Error *add_event(EventChoice *choice, char *text)
{
    EventTerms terms = {0};
    char *rest = NULL;
    for (char *term = strtok_r(text, " \t,", &rest); term; term = strtok_r(NULL, " \t,", &rest))
        TRY(read_term(choice, &terms, term));
    if (!terms.name || strcmp(terms.name, "help") == 0)
        return error_new(
            "no event is named; 'man dprof-agent' lists them, such as sCPU and sALLOC");
    if (terms.frequency && terms.period)
        return error_new("%s has both a period and a frequency; give one", terms.name);
    if (strcmp(terms.name, "sALLOC") == 0)
        return add_allocations(choice, &terms);
    if (terms.is_period_negative || (terms.mode && strcasecmp(terms.mode, "s") != 0))
        return error_new("only sALLOC takes a mode or a negative period; leave it out for %s",
                         terms.name);
    if (strcmp(terms.name, "sDUM") == 0) // it never fires
        return NULL;
    return strcmp(terms.name, "sCPU") == 0 ? add_cpu(choice, &terms) : add_counter(choice, terms);
}

// A comma stands before a KEY=VALUE, as for ddprof, or before another event, as for `record`.
static void part_at_commas(char *text)
{
    bool has_name = false;
    for (char *term = text; *term; term += strcspn(term, " \t,;")) {
        size_t gap = strspn(term, " \t,;");
        char *comma = memchr(term, ',', gap);
        has_name &= !memchr(term, ';', gap);
        term += gap;
        bool is_name = *term && term[strcspn(term, "=/ \t,;")] != '=';
        if (is_name && has_name && comma)
            *comma = ';';
        has_name |= is_name;
    }
}

static Error *add_events(EventChoice *choice, const char *text)
{
    AUTO_FREE char *copy = NULL;
    TRY(memory_format(&copy, "%s", text));
    part_at_commas(copy);
    for (char *rest = copy, *event; (event = strsep(&rest, ";"));)
        if (event == copy || event[strspn(event, " \t")])
            TRY(add_event(choice, event));
    return NULL;
}

Error *event_choice_parse(const Option *option, const char *text, void *field)
{
    EventChoice *choice = field, before = *choice;
    Error *error = add_events(choice, text);
    if (error) {
        before.others.items = choice->others.items;
        before.others.capacity = choice->others.capacity;
        *choice = before;
    }
    return error;
}

const char *const EVENT_PRESETS[] = {"default",       "cpu_only",        "alloc_only",
                                     "cpu_live_heap", "alloc_live_heap", NULL};

Error *event_choice_parse_preset(const Option *option, const char *text, void *field)
{
    static const char *const events[] = {"sCPU;sALLOC", "sCPU", "sALLOC", "sCPU;sALLOC mode=sl",
                                         "sALLOC mode=sl"};
    AUTO_FREE char *name = NULL;
    TRY(memory_format(&name, "%s", text));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    int index = 0;
    TRY(option_choice(&(Option){.choices = EVENT_PRESETS}, name, &index));
    *(EventChoice *)field = (EventChoice){0};
    return add_events(field, events[index]);
}
