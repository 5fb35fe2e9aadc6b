// Names one window, keeps it in the folder and puts it in the spool. That takes much memory and
// some time, and reads files that the service chose, so each window has a process for it.
#pragma once

#include "cmd/agent/config.h"
#include "cmd/agent/folder.h"
#include "cmd/agent/outbox.h"

// It logs whatever fails.
void delivery_run(const AgentConfig *config, const Folder *folder, Outbox *outbox,
                  const Window *window);
