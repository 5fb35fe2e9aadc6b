// The options of `record` that are about system calls.
#pragma once

#include "capture/recorder.h"
#include "cmd/options.h"

// Of a SyscallOptions.
extern const Option syscall_options[];

MUST_CHECK Error *record_syscalls_settle(RecordOptions *options);
void record_syscalls_summarize(const RecordOptions *options, const RecordProgress *result);
