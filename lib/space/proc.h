// What /proc says of a live process, for when the kernel's own news of it is missing.
#pragma once

#include "space/images.h"

enum { TASK_NAME_SIZE = 16 };

typedef Error *MappingVisitor(void *context, const MappingEvent *event);

// Visits the executable mappings; pid 0 is this process.
MUST_CHECK Error *proc_read_mappings(uint32_t pid, MappingVisitor *visit, void *context);

// Replaces the list. It is empty if the process is gone.
MUST_CHECK Error *proc_list_threads(uint32_t pid, IdVector *tids);

// These append. Without CONFIG_PROC_CHILDREN in the kernel, children may go unlisted.
MUST_CHECK Error *proc_list_processes(IdVector *pids);
MUST_CHECK Error *proc_list_children(uint32_t pid, IdVector *pids);
MUST_CHECK Error *proc_read_ids(const char *path, IdVector *ids); // with white space between

// The id under which /proc shows the process's memory and files: its own, unless its first thread
// has ended before the others.
uint32_t proc_find_live_thread(uint32_t pid);

// Appends the arguments, each with its final zero.
MUST_CHECK Error *proc_read_command(uint32_t pid, Buffer *words);

// Leaves `name` alone if the thread is gone.
void proc_read_name(uint32_t tid, char name[TASK_NAME_SIZE]);

// The CPU time of a process and perhaps of the children that it has waited for, in ns.
bool proc_read_times(uint32_t pid, bool with_children, uint64_t *user, uint64_t *system);

// The bytes that could be read, from the start.
size_t proc_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size);

// Whether all were written. Read-only memory is refused.
bool proc_write_memory(uint32_t pid, uint64_t address, const void *bytes, size_t size);

typedef struct {
    uint32_t inner_pid; // as the process itself knows it
    uint32_t user;
    uint32_t process; // of which it is a thread
} TaskOrigin;

// A process that is gone is taken to have been this user's, and in this namespace.
TaskOrigin proc_read_origin(uint32_t pid);

typedef struct {
    char state; // as ps shows it; 0 if the thread is gone
    uint32_t pid, tracer;
    uint64_t sleeps; // how often it has given up the CPU of its own accord
    uint64_t caught; // the signals that have handlers: bit N - 1 for signal N
} TaskStatus;

TaskStatus proc_read_status(uint32_t tid);

// Where a thread stands that is not running.
typedef struct {
    long number; // of its system call; -1 outside any, as in a page fault
    uint64_t arguments[6], sp, pc;
} ProcCall;

// Gives 0, EAGAIN if the thread is running, or why the file cannot be read.
int proc_read_call(uint32_t tid, ProcCall *call);

// Whether this memory reaches the top of the stack that the thread was born with.
bool proc_stack_is_own(uint32_t pid, uint32_t tid, uint64_t start, uint64_t size);

// The inode that stands for the thread's pid namespace; 0 if it is gone.
uint64_t proc_read_pid_namespace(uint32_t tid);

// In bytes; 0 if it is gone.
uint64_t proc_read_resident(uint32_t pid);

// The part of that which no file backs.
uint64_t proc_read_anonymous(uint32_t pid);
