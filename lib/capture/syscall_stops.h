// System calls from ptrace's stops, which need no privilege and can read the thread's memory.
#pragma once

#include "capture/syscall_log.h"
#include "capture/tracer.h"

TracerClient syscall_stops_client(SyscallLog *log, const SyscallOptions *options);
