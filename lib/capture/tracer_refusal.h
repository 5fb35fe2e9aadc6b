// Turns a refusal of ptrace into its cause and remedy.
#pragma once

#include "base/error.h"

// `code` is PTRACE_SEIZE's errno. `is_running` unless the thread is the launched command.
MUST_CHECK Error *tracer_explain_refusal(int code, uint32_t tid, bool is_running);
