// The trials of a checkup. Private to lib/doctor.
#pragma once

#include "doctor/checkup.h"

// Returns the refusal, as "cause; remedy", which makes the verdict "no" unless the probe has set
// another. It may also set the finding's command, and on success its detail.
typedef Error *Probe(const MachineSettings *settings, Finding *finding);

// Of the kernel. The second group needs perf events.
Probe probe_perf_events, probe_ptrace_command, probe_ptrace_attach, probe_kernel_symbols;
Probe probe_locked_memory, probe_sample_rate, probe_kernel_stacks, probe_counters,
    probe_tracepoints, probe_watchpoints;

// Of what is installed.
Probe probe_runtime, probe_capstone, probe_curl, probe_microhttpd, probe_debuginfod, probe_cache,
    probe_debug_files;
