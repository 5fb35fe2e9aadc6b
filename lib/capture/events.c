#include "capture/events.h"

#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "base/file.h"
#include "capture/tracefs.h"

enum { MOST_CPUS = 1 << 16, PMU_TYPE_SHIFT = 32, SHORTEST_CLOCK_PERIOD = 10000 };

static const struct {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
} named_events[] = {
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
    {"cpu-clock", "", SOFTWARE(CPU_CLOCK)},
    {"task-clock", "", SOFTWARE(TASK_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", "", SOFTWARE(EMULATION_FAULTS)},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", "", HARDWARE(INSTRUCTIONS)},
    {"cache-references", "", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "", HARDWARE(CACHE_MISSES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", "", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", "", HARDWARE(REF_CPU_CYCLES)},
};

const char *event_common_name(size_t index)
{
    return index < COUNT_OF(named_events) ? named_events[index].name : NULL;
}

static bool find_named(const char *name, EventSpec *event)
{
    for (size_t i = 0; *name && i < COUNT_OF(named_events); i++) {
        if (strcmp(name, named_events[i].name) == 0 || strcmp(name, named_events[i].alias) == 0) {
            event->type = named_events[i].type;
            event->config = named_events[i].config;
            return true;
        }
    }
    return false;
}

static bool find_cache(const char *name, EventSpec *event)
{
    // In the order of the kernel's numbers.
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const uses[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    for (uint64_t cache = 0; cache < COUNT_OF(caches); cache++) {
        size_t length = strlen(caches[cache]);
        if (strncasecmp(name, caches[cache], length) != 0 || name[length] != '-')
            continue;
        for (uint64_t use = 0; use < 2 * COUNT_OF(uses); use++) {
            if (strcmp(name + length + 1, uses[use / 2][use % 2]) == 0) {
                event->type = PERF_TYPE_HW_CACHE;
                event->config = cache | use / 2 << 8 | use % 2 << 16;
                return true;
            }
        }
    }
    return false;
}

static bool find_raw(const char *name, EventSpec *event)
{
    size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    if (!digits || digits > 16 || name[1 + digits])
        return false;
    event->type = PERF_TYPE_RAW;
    event->config = strtoull(name + 1, NULL, 16);
    return true;
}

static Error *find_tracepoint(const char *name, EventSpec *event)
{
    const char *colon = strchr(name, ':');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)(colon - name), name, colon + 1);
    long id = tracefs_find(path);
    if (id < 0)
        return error_new("no tracepoint '%s' can be read under /sys/kernel/tracing; check the "
                         "name, and that tracefs is mounted and open to you",
                         name);
    event->type = PERF_TYPE_TRACEPOINT;
    event->config = (uint64_t)id;
    return NULL;
}

static bool parse_modifiers(const char *text, EventSpec *event)
{
    if (!*text || strspn(text, "ukp") != strlen(text))
        return false;
    event->user = strchr(text, 'u') != NULL;
    event->kernel = strchr(text, 'k') != NULL;
    for (; *text; text++)
        event->precision += *text == 'p' && event->precision < 3;
    return true;
}

// Removes "/period=N/" or "/freq=N/" from the name.
static Error *take_rate(char *name, EventSpec *event)
{
    char *term = strchr(name, '/'), *end = term ? strchr(term + 1, '/') : NULL;
    if (!term)
        return NULL;
    bool is_period = strncmp(term, "/period=", 8) == 0;
    if (!end || (!is_period && strncmp(term, "/freq=", 6) != 0))
        return error_new("'%s' has a setting that dprof does not know; write NAME/period=N/ or "
                         "NAME/freq=N/, and rHEX for a raw event",
                         name);
    *end++ = '\0';
    TRY(units_parse_whole(strchr(term, '=') + 1, 1, INT64_MAX,
                          is_period ? &event->period : &event->frequency));
    if (*end && *end != ':')
        *term++ = ':';
    memmove(term, end, strlen(end) + 1);
    return NULL;
}

static bool find_counter(const char *name, EventSpec *event)
{
    return find_named(name, event) || find_cache(name, event) || find_raw(name, event);
}

// The kernel silently lengthens a shorter period, and the samples would weigh too little.
static Error *check_clock_period(const EventSpec *event)
{
    if (!event_is_clock(event) || !event->period || event->period >= SHORTEST_CLOCK_PERIOD)
        return NULL;
    return error_new("the period of %s is in nanoseconds; use %d or more", event->name,
                     SHORTEST_CLOCK_PERIOD);
}

// Software events come in bursts, which the kernel's search for a period that gives a frequency
// follows too slowly: it then blames single functions for whole bursts. The periods are prime, so
// as not to keep step with a loop.
static uint64_t usual_period(const EventSpec *event)
{
    if (event->type != PERF_TYPE_SOFTWARE || event_is_clock(event))
        return 0;
    if (event->config == PERF_COUNT_SW_PAGE_FAULTS ||
        event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN)
        return 97;
    return event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ? 11 : 1;
}

Error *event_parse(const char *text, EventSpec *event)
{
    *event = (EventSpec){0};
    char name[sizeof event->name];
    if (snprintf(name, sizeof name, "%s", text) >= (int)sizeof name)
        return error_new("the name of the event is too long; use at most %zu bytes",
                         sizeof name - 1);
    TRY(take_rate(name, event));
    memcpy(event->name, name, sizeof name);
    char *colon = strrchr(name, ':');
    if (colon && parse_modifiers(colon + 1, event))
        *colon = '\0';
    if (find_counter(name, event)) {
        event->unit = event_is_clock(event) ? UNIT_NANOSECONDS : UNIT_COUNT;
        if (!event->period && !event->frequency)
            event->period = usual_period(event);
        return check_clock_period(event);
    }
    if (!(colon = strchr(name, ':')))
        return error_new("unknown event '%s'; try page-faults, cycles or cache-misses, or see "
                         "'man dprof-record'",
                         name);
    *colon = '\0';
    if (find_counter(name, event))
        return error_new("unknown modifier in '%s'; use u, k or p", text);
    *colon = ':';
    if (!event->period && !event->frequency)
        event->period = 1;
    return find_tracepoint(name, event);
}

bool event_is_clock(const EventSpec *event)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
}

bool event_is_hardware(const EventSpec *event)
{
    return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT;
}

bool event_needs_kernel(const EventSpec *event)
{
    if (event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                              event->config == PERF_COUNT_SW_CPU_MIGRATIONS))
        return true;
    return event->kernel || event->type == PERF_TYPE_TRACEPOINT;
}

Error *cpu_list_read(const char *path, IdVector *cpus)
{
    SCOPED(buffer_free) Buffer contents = {0};
    TRY(file_read_all(path, &contents));
    for (char *at = (char *)buffer_text(&contents); *at >= '0' && *at <= '9'; at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            TRY(vector_push(cpus, (uint32_t)cpu));
    }
    return NULL;
}

Error *event_core_types(const char *devices, IdVector *types)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/*/cpus", devices);
    SCOPED(globfree) glob_t lists = {0};
    if (glob(path, 0, NULL, &lists) != 0 || lists.gl_pathc < 2)
        return NULL;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        const char *list = lists.gl_pathv[i];
        AUTO_VECTOR IdVector cpus = {0};
        TRY(cpu_list_read(list, &cpus));
        snprintf(path, sizeof path, "%.*stype", (int)(path_base_name(list) - list), list);
        long type = file_read_number(path, 0);
        VECTOR_EACH (cpu, &cpus) {
            if (*cpu >= types->count)
                TRY(vector_resize(types, (size_t)*cpu + 1));
            types->items[*cpu] = (uint32_t)type;
        }
    }
    return NULL;
}

EventSpec event_for_core_type(const EventSpec *event, uint32_t core_type)
{
    EventSpec aimed = *event;
    if (core_type && event->type == PERF_TYPE_RAW)
        aimed.type = core_type;
    else if (event_is_hardware(event))
        aimed.config |= (uint64_t)core_type << PMU_TYPE_SHIFT;
    return aimed;
}
