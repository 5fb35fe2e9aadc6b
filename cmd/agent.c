#include <stdio.h>

#include "cmd/agent/config.h"
#include "cmd/agent/service.h"
#include "cmd/agent/supervisor.h"
#include "cmd/command.h"
#include "cmd/record_sampler.h"

static Error *complete(void *config, ParsedLine *line)
{
    return setup_complete(&((AgentConfig *)config)->setup, line);
}

static bool has_only_flags(const ParsedLine *line)
{
    VECTOR_EACH (setting, &line->settings)
        if (setting->origin == FROM_VARIABLE || setting->origin == FROM_FILE)
            return false;
    return !line->complaints.count;
}

static void show(const AgentConfig *config, bool is_on)
{
    SCOPED(buffer_free) Buffer outcome = {0};
    if (is_on)
        agent_config_describe(config, &outcome);
    else
        buffer_put_text(&outcome, "profiling: off\n");
    setup_show(&config->setup, buffer_text(&outcome));
}

static Error *run(void *parsed, char **arguments, int *status)
{
    AgentConfig *config = parsed;
    SetupOptions *setup = &config->setup;
    if (config->shows_version) {
        puts("dprof " DPROF_VERSION);
        return NULL;
    }
    TRY(agent_config_take_target(config, arguments));
    bool has_target = agent_config_has_target(config);
    setup->shows_config |= setup->only_shows;
    setup->only_shows |= setup->shows_config && !has_target;
    if (!has_target && !setup->only_shows)
        return error_new("an argument is missing; use: dprof agent [OPTIONS] [--] COMMAND..., or "
                         "-p PID for a process that is running");
    Error *error = config->is_enabled ? secrets_mask_error(agent_config_settle(config)) : NULL;
    bool is_on = config->is_enabled && !error;
    if (setup->shows_config && (is_on || !error || !has_only_flags(setup->line)))
        show(config, is_on);
    // Variables are often set for a whole fleet, far from this service.
    if (error && (!*arguments || has_only_flags(setup->line)))
        return error;
    log_failure(LEVEL_ERROR, error_wrap(error, "%s runs without being profiled", *arguments));
    if (!config->is_enabled)
        log_message(*arguments ? LEVEL_NOTICE : LEVEL_WARNING,
                    "profiling is off, by --enable or DD_PROFILING_ENABLED");
    if (is_on && setup->only_shows && has_target)
        log_message(LEVEL_WARNING, "with --dry-run nothing is profiled");
    if (!is_on || setup->only_shows)
        return config->record.command ? service_exec(config, status) : NULL;
    return supervisor_run(config, status);
}

static void release(void *config)
{
    agent_config_free(config);
}

#define FIELD(member) offsetof(AgentConfig, member)

const Command agent_command = {
    .name = "agent",
    .summary = "run a service and profile it all the time",
    .arguments = "[--] COMMAND... | -p PID | --cgroup DIR | -g",
    .most_arguments = SIZE_MAX,
    .runs_command = true,
    .description =
        "Runs COMMAND, and each minute sends its profile to Datadog or Pyroscope, keeps\n"
        "it in a folder, or serves it as Go's /debug/pprof/ does. With none of those\n"
        "named, it goes to the Datadog agent at localhost:8126. It takes ddprof's options\n"
        "and variables; a flag beats its variable, and _ does for - in a name.",
    .examples = "  dprof agent -S checkout -E prod -- ./server\n"
                "  dprof agent -S checkout --pyroscope http://localhost:4040 -- ./server\n"
                "  dprof agent --trace-dir /var/lib/profiles --live-heap -- ./server\n"
                "  dprof agent --listen 6060 -p 4242\n"
                "  dprof agent --dry-run",
    .groups = {{"What to record", agent_recording_options},
               {NULL, record_sampler_options, FIELD(record)},
               {"In place of a command", agent_target_options},
               {"Tags", tag_options, FIELD(destination_options)},
               {"Uploads", destination_options, FIELD(destination_options)},
               {NULL, spool_options, FIELD(destination_options)},
               {"A folder of traces", folder_options, FIELD(folder)},
               {"Serving", listen_options, FIELD(listen)},
               {"Processes", process_options, FIELD(process)},
               {NULL, supervisor_options, FIELD(supervisor)},
               {"The agent itself", log_options, FIELD(setup.log)},
               {NULL, setup_options, FIELD(setup)},
               {NULL, agent_switch_options},
               {"Accepted from ddprof, but not honoured", agent_unhonoured_options}},
    .defaults = &(const AgentConfig){.record.sampler = SAMPLER_AUTO},
    .options_size = sizeof(AgentConfig),
    .complete = complete,
    .run = run,
    .release = release,
};
