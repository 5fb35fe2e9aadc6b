#include "cmd/agent/config.h"

#include "cmd/record_sampler.h"
#include "cmd/record_target.h"
#include "cmd/settings.h"

enum { AGENT_FREQUENCY = 99 };

#define SHORTEST_PERIOD (10 * NS_PER_MS)
#define FIELD(member) offsetof(AgentConfig, member)

static Error *parse_period(const Option *option, const char *text, void *field)
{
    uint64_t period = 0;
    TRY(option_duration(option, text, &period));
    if (period < SHORTEST_PERIOD)
        return error_new("'%s' is too short for a window; give 10ms or more", text);
    *(uint64_t *)field = period;
    return NULL;
}

const Option agent_target_options[] = {
    {"pid", 'p', "PID,...", "profile these processes until they end", record_target_parse_pids,
     FIELD(record.scope)},
    {"cgroup", 0, "DIR", "profile all that runs in this cgroup; needs root", option_folder,
     FIELD(record.scope.cgroup)},
    {"global", 'g', NULL, "profile the whole machine; needs root", option_flag,
     FIELD(record.scope.is_machine)},
    {"all", 'a', NULL, "the same as --global", option_flag, FIELD(record.scope.is_machine)},
    {0},
};

const Option agent_recording_options[] = {
    {"upload-period", 'u', "TIME", "the length of a window (default: 59s)", parse_period,
     FIELD(period), .variable = "DD_PROFILING_UPLOAD_PERIOD", .usual = "59s"},
    {"preset", 0, "NAME",
     "default (CPU time and allocations), cpu_only, alloc_only, cpu_live_heap or alloc_live_heap",
     event_choice_parse_preset, FIELD(wishes.preset), .choices = EVENT_PRESETS,
     .variable = "DD_PROFILING_NATIVE_PRESET"},
    {"event", 'e', "EVENT;...",
     "record these in place of the default, such as 'sCPU;sALLOC mode=sl;page-faults'",
     event_choice_parse, FIELD(wishes.events), .variable = "DD_PROFILING_NATIVE_EVENTS"},
    {"frequency", 'F', "HZ", "samples a second of CPU time (default: 99)", option_whole,
     FIELD(record.frequency), .lowest = 1, .highest = MOST_HZ},
    {"heap", 0, "[=BYTES]", "record allocations, with one sample every BYTES (default: 512K)",
     record_sampler_parse_heap, FIELD(record.heap_interval)},
    {"live-heap", 0, NULL, "also profile what is allocated and not yet freed", option_flag,
     FIELD(wishes.with_live_heap)},
    {"wall", 0, NULL, "also record where threads wait", option_flag, FIELD(record.with_wall)},
    {"no-inherit", 0, NULL, "leave out child processes", option_flag, FIELD(record.no_inherit)},
    {0},
};

const Option agent_switch_options[] = {
    {"enable", 0, "BOOL", "with false, only run the command", option_boolean, FIELD(is_enabled),
     .variable = "DD_PROFILING_ENABLED", .usual = "true"},
    {"do-export", 0, "BOOL", "with false, upload nothing", option_boolean, FIELD(does_export),
     .variable = "DD_PROFILING_DO_EXPORT", .usual = "true"},
    {"debug-pprof-prefix", 0, "PATH", "also write each profile to PATH<time>.pprof.zst",
     option_text, FIELD(pprof_prefix), .variable = "DD_PROFILING_PPROF_PREFIX"},
    {"version", 'v', NULL, "print dprof's version", option_flag, FIELD(shows_version)},
    {0},
};

static Error *parse_nothing(const Option *option, const char *text, void *field)
{
    return NULL;
}

const Option agent_unhonoured_options[] = {
    {"inlined-functions", 'I', "BOOL", "inlined functions are always shown", option_unhonoured,
     .variable = "DD_PROFILING_INLINED_FUNCTIONS", .usual = "true"},
    {"timeline", 't', "[=BOOL]", "uploads have no times of samples; traces in --trace-dir do",
     option_unhonoured, .variable = "DD_PROFILING_TIMELINE_ENABLE", .usual = "false"},
    {"no-timeline", 0, NULL, "that is always so", parse_nothing},
    {"show-samples", 0, "[=BOOL]", "samples are not logged; keep them with --trace-dir",
     option_unhonoured, .variable = "DD_PROFILING_SHOW_SAMPLES", .usual = "false"},
    {"internal-stats", 'b', "SOCKET", "nothing is sent to statsd; losses are in the log",
     option_unhonoured, .variable = "DD_PROFILING_INTERNAL_STATS"},
    {"stack-sample-size", 0, "BYTES", "dprof chooses how much of a stack to copy",
     option_unhonoured, .variable = "DD_PROFILING_SAMPLE_STACK_USER"},
    {"worker-period", 0, "N", "the worker needs no periodic restart", option_unhonoured,
     .variable = "DD_PROFILING_WORKER_PERIOD"},
    {"maximum-pids", 0, "N", "every process is profiled; see --no-inherit", option_unhonoured,
     .variable = "DD_PROFILING_MAXIMUM_PIDS"},
    {"remote-symbolization", 0, "[=BOOL]", "names are always found on this machine",
     option_unhonoured, .variable = "DD_PROFILING_REMOTE_SYMBOLIZATION", .usual = "false"},
    {"disable-symbolization", 0, "[=BOOL]", "names are always found, and are uploaded",
     option_unhonoured, .variable = "DD_PROFILING_DISABLE_SYMBOLIZATION", .usual = "false"},
    {0},
};

static int count_targets(const RecordOptions *record)
{
    const Scope *scope = &record->scope;
    return (record->command != NULL) + (scope->pids.count != 0) + (scope->cgroup != NULL) +
           scope->is_machine;
}

bool agent_config_has_target(const AgentConfig *config)
{
    return count_targets(&config->record) != 0;
}

Error *agent_config_take_target(AgentConfig *config, char **arguments)
{
    RecordOptions *record = &config->record;
    record->command = *arguments ? arguments : NULL;
    if (count_targets(record) > 1)
        return error_new("a command, -p, --cgroup and -g exclude one another; give one");
    return NULL;
}

static void take_choice(AgentConfig *config, const EventChoice *choice)
{
    config->with_cpu |= choice->with_cpu;
    config->with_allocations |= choice->with_allocations;
    config->with_live_heap |= choice->with_live_heap;
}

static Origin origin_of(const AgentConfig *config, const char *name)
{
    return settings_find(config->setup.line, name)->origin;
}

static void settle_profiles(AgentConfig *config)
{
    const RecordOptions *record = &config->record;
    EventChoice preset = config->wishes.preset;
    bool has_no_choice =
        origin_of(config, "preset") == FROM_DEFAULT && origin_of(config, "event") == FROM_DEFAULT;
    // A process that runs already has no hooks in its allocator, unless someone saw to that.
    if (has_no_choice || (preset.with_cpu && preset.with_allocations && !preset.with_live_heap))
        preset = (EventChoice){.with_cpu = true,
                               .with_allocations = record->command || !count_targets(record)};
    take_choice(config, &preset);
    take_choice(config, &config->wishes.events);
    config->with_cpu |= record->frequency != 0;
    config->with_allocations |= record->heap_interval != 0;
    config->with_live_heap |= config->wishes.with_live_heap;
    if (scope_is_wide(&record->scope) && (config->with_allocations || config->with_live_heap)) {
        log_message(LEVEL_WARNING, "allocations are not recorded for a cgroup or the machine; put "
                                   "'dprof agent' in front of the command");
        config->with_allocations = config->with_live_heap = false;
    }
}

static Error *settle_recording(AgentConfig *config)
{
    RecordOptions *record = &config->record;
    const EventChoice *events = &config->wishes.events;
    settle_profiles(config);
    TRY(vector_copy(&record->events, &events->others));
    if (!record->frequency && (config->with_cpu || record->with_wall || record->events.count))
        record->frequency = events->frequency ? events->frequency : AGENT_FREQUENCY;
    if (!config->with_allocations && !config->with_live_heap)
        record->heap_interval = 0;
    else if (origin_of(config, "heap") == FROM_DEFAULT)
        record->heap_interval =
            events->heap_interval ? events->heap_interval : DEFAULT_HEAP_INTERVAL;
    if (events->has_fixed_gaps)
        log_message(LEVEL_WARNING, "the sign of sALLOC's period is not honoured: the gaps between "
                                   "samples are always random");
    if (*events->ignored_key)
        log_message(LEVEL_WARNING,
                    "an event's key '%s' is not honoured: only period, freq and mode are",
                    events->ignored_key);
    if (!record->frequency && !record->heap_interval)
        return error_new("nothing is chosen to be recorded; add -e sCPU, or a --preset");
    if (scope_is_wide(&record->scope) && (record->with_wall || record->no_inherit))
        return error_new("--wall and --no-inherit do not go with a cgroup or the machine; profile "
                         "a command or -p PID instead");
    if (!count_targets(record))
        return NULL;
    static char *no_command[] = {NULL};
    return record_target_settle(record, record->command ? record->command : no_command);
}

Error *agent_config_settle(AgentConfig *config)
{
    TRY(settle_recording(config));
    TRY(folder_settle_options(&config->folder));
    if (config->record.command)
        config->container = container_find_own();
    if (!config->does_export)
        return NULL;
    destination_options_rank(&config->destination_options, config->setup.line);
    TRY(destinations_init(&config->destinations, &config->destination_options,
                          !config->folder.path && !config->listen.address));
    if (config->destinations.count && !config->folder.path)
        VECTOR_EACH (event, &config->record.events)
            log_message(LEVEL_WARNING,
                        "%s is not uploaded, as only CPU time, wall time and the heap are; keep it "
                        "with --trace-dir",
                        event->name);
    return NULL;
}

void agent_config_describe(const AgentConfig *config, Buffer *text)
{
    const RecordOptions *record = &config->record;
    ShortText interval = units_format(UNIT_BYTES, (int64_t)record->heap_interval);
    buffer_put_format(text, "window: %s\n",
                      units_format(UNIT_NANOSECONDS, (int64_t)config->period).text);
    if (config->with_cpu)
        buffer_put_format(text, "cpu: %s Hz\n", units_count((int64_t)record->frequency).text);
    if (config->with_allocations)
        buffer_put_format(text, "allocations: a sample every %s\n", interval.text);
    if (config->with_live_heap)
        buffer_put_format(text, "live heap: a sample every %s\n", interval.text);
    if (record->with_wall)
        buffer_put_text(text, "wall: on\n");
    VECTOR_EACH (event, &record->events) {
        uint64_t frequency = event->frequency ? event->frequency : record->frequency;
        buffer_put_format(text, event->period ? "%s: a sample every %s\n" : "%s: %s Hz\n",
                          event->name,
                          units_count((int64_t)(event->period ? event->period : frequency)).text);
    }
    if (config->folder.path)
        buffer_put_format(text, "folder: %s\n", config->folder.path);
    if (config->listen.address)
        buffer_put_format(text, "listener: %s\n", config->listen.address);
    destinations_describe(&config->destinations, text);
}

void agent_config_free(AgentConfig *config)
{
    vector_free(&config->record.events);
    vector_free(&config->record.scope.pids);
    event_choice_free(&config->wishes.events);
    destination_options_free(&config->destination_options);
    destinations_free(&config->destinations);
}
