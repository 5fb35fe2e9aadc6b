// What a thread is waiting for, going by the system call that it is blocked in.
#pragma once

#include "formats/trace/format.h"
#include "space/proc.h"

TraceMarker wait_kind_of(const ProcCall *call);
