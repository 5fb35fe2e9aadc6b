// All that the command line, the variables and the configuration file ask of the agent.
#pragma once

#include "capture/container.h"
#include "capture/recorder.h"
#include "cmd/agent/destinations.h"
#include "cmd/agent/event_choice.h"
#include "cmd/agent/folder.h"
#include "cmd/agent/listen_options.h"
#include "cmd/agent/process.h"
#include "cmd/agent/setup.h"
#include "cmd/agent/supervisor_options.h"

// What was asked to be recorded, which agent_config_settle works into the rest.
typedef struct {
    EventChoice events, preset;
    bool with_live_heap;
} Wishes;

typedef struct {
    // The command or the scope, the sampler, the frequency, the heap's interval, wall time and
    // other events. It has no path.
    RecordOptions record;
    // Which profiles are wanted. Either of the last two comes with record.heap_interval.
    bool with_cpu, with_allocations, with_live_heap;
    uint64_t period; // of a window, in ns
    bool is_enabled, does_export, shows_version;
    const char *pprof_prefix; // may be NULL
    Container container;      // the command's; zeroed without one, as it may then be another's
    Wishes wishes;
    SetupOptions setup;
    ProcessOptions process;
    SupervisorOptions supervisor;
    DestinationOptions destination_options;
    Destinations destinations; // made from those by agent_config_settle
    FolderOptions folder;
    ListenOptions listen;
} AgentConfig;

// For an AgentConfig.
extern const Option agent_target_options[], agent_recording_options[], agent_switch_options[],
    agent_unhonoured_options[];

// Takes the command, and checks that no more than one thing is to be recorded.
MUST_CHECK Error *agent_config_take_target(AgentConfig *config, char **arguments);
bool agent_config_has_target(const AgentConfig *config);

// Works out what to record and where it goes. It writes and sends nothing.
MUST_CHECK Error *agent_config_settle(AgentConfig *config);

// Appends lines of "name: value" for what was settled.
void agent_config_describe(const AgentConfig *config, Buffer *text);

void agent_config_free(AgentConfig *config);
