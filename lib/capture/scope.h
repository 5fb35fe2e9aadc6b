// What is recorded in place of a command: chosen processes, a cgroup, or the whole machine.
#pragma once

#include "base/buffer.h"

// At most one of the three is set; zeroed is none.
typedef struct {
    IdVector pids;
    const char *cgroup; // its folder
    bool is_machine;
    bool is_loose; // of the pids, any but the first may have ended, or be out of reach
} Scope;

// It is then recorded CPU by CPU, and not thread by thread.
static inline bool scope_is_wide(const Scope *scope)
{
    return scope->cgroup || scope->is_machine;
}

bool scope_names(const Scope *scope, uint32_t pid);

// Passes on a failure with one of its processes, unless it can do without that one.
MUST_CHECK Error *scope_excuse(const Scope *scope, uint32_t pid, Error *failure);

// Appends those that are in it now. Those of a cgroup include its descendants'.
MUST_CHECK Error *scope_list_processes(const Scope *scope, IdVector *pids);

// Appends words, each with its final zero, that stand for it as a command would.
MUST_CHECK Error *scope_describe(const Scope *scope, Buffer *words);

MUST_CHECK Error *scope_open_cgroup(const Scope *scope, int *fd);
