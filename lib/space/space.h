// The live processes, their threads and their code mappings. Feed it changes in time order, and it
// tells how things stood at that moment.
#pragma once

#include "space/detours.h"
#include "space/proc.h"

typedef struct {
    uint64_t start, end;
    uint64_t offset; // of `start` in the image; for generated code, the address itself
    Image *image;
    uint32_t written_in; // for the user, as in Image
    bool is_unlisted;    // /proc lacked it when space_prune last looked
} Mapping;

typedef struct {
    uint32_t pid;
    uint64_t start_time; // of the fork or the exec
    char name[TASK_NAME_SIZE];
    VECTOR(Mapping) mappings; // sorted and disjoint
    uint32_t thread_count;
    bool has_program;        // the first file that is mapped after an exec
    bool is_known_from_exec; // its own or an ancestor's, and not just found in /proc
    Image *generated;
    Detours *detours;      // NULL unless it is patched
    uint64_t listing_hash; // of the mappings, as space_reread last found them
    size_t listed_count;   // of the mappings, as space_prune last found them
    bool has_unlisted;
    uint64_t next_reading; // for the user
} SpaceProcess;

typedef struct {
    uint32_t tid;
    uint64_t start_time;
    char name[TASK_NAME_SIZE];
    bool lacks_name; // it bears its process's until its own is read
    SpaceProcess *process;
    uint32_t written_id, written_in; // for the user; a new name clears written_in
} SpaceThread;

typedef struct {
    uint32_t pid;
    SpaceProcess *process;
} ProcessEntry;

// Zeroed is empty.
typedef struct {
    Images images;
    TABLE(ProcessEntry) processes;
    TABLE(SpaceThread) threads;
    bool may_lack_names;
} Space;

// One thread at one moment.
typedef struct {
    uint32_t pid, tid;
    uint64_t time;
} TaskMoment;

void space_free(Space *space);

// The thread, good until the next change. One that was never announced is looked up in /proc.
MUST_CHECK Error *space_thread(Space *space, TaskMoment task, SpaceThread **thread);

// For a thread that /proc lists in a known process. Thousands of names take a while to read, so its
// own is left to space_read_some_names, or to the first space_thread.
MUST_CHECK Error *space_enlist(Space *space, const SpaceProcess *process, TaskMoment task);
void space_read_some_names(Space *space);

// A new thread or process.
MUST_CHECK Error *space_fork(Space *space, TaskMoment child, uint32_t parent_pid,
                             uint32_t parent_tid);
MUST_CHECK Error *space_exec(Space *space, TaskMoment task, const char *name);
MUST_CHECK Error *space_rename(Space *space, TaskMoment task, const char *name);
MUST_CHECK Error *space_map(Space *space, TaskMoment task, const MappingEvent *event);
void space_exit(Space *space, TaskMoment task);

// After changes were lost: takes every process's mappings from /proc.
MUST_CHECK Error *space_refresh(Space *space);

// The same for one process, through any living thread of it. Does nothing if they are as they were.
MUST_CHECK Error *space_reread(Space *space, SpaceProcess *process, uint32_t tid,
                               bool *has_changed);

// The kernel reports no unmapping, so where a process has gathered many mappings, this looks up
// which are gone. It drops them at the next call, when no sample can be waiting for them.
MUST_CHECK Error *space_prune(Space *space);

// Closes the files that no process has mapped since the call before, so that a long recording does
// not hold on to every program that was ever run.
void space_close_unused(Space *space);

Mapping *space_find_mapping(const SpaceProcess *process, uint64_t address);

// NULL while it is not mapped yet.
const Image *space_program(const SpaceProcess *process);

// The code at a run-time address; empty where it is generated, or its file is missing.
Bytes mapping_code(const Mapping *mapping, uint64_t address);

// Whether it is of dprof's own library. It may be NULL.
static inline bool mapping_is_runtime(const Mapping *mapping)
{
    return mapping && mapping->image->is_runtime;
}

static inline uint64_t mapping_offset(const Mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}
