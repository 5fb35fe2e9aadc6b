// The recorder's side of the memory in abi/session.h.
#pragma once

#include <linux/futex.h>
#include <pthread.h>

#include "abi/session.h"
#include "base/error.h"

typedef struct {
    uint32_t ring_size;
    uint32_t only_pid;
} SharedMemoryPlan;

// Zeroed is closed. The target can write to all of `session`, so settings are kept here too.
typedef struct {
    Session *session;
    int fd;
    int bell; // an eventfd, readable once a runtime has rung
    uint32_t ring_size, ring_count;
    uint64_t pid_namespace;
    bool uses_counter;
    // The thread that turns the doorbell's futex into `bell`, and whose end tells of the
    // recorder's.
    pthread_t listener;
    bool has_listener;
    _Atomic bool is_closing;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
} SharedMemory;

// `memory` must not move while it is open.
MUST_CHECK Error *shared_memory_open(SharedMemory *memory, const char *name,
                                     const SharedMemoryPlan *plan);

// Every runtime then stops recording.
void shared_memory_close(SharedMemory *memory);

MUST_CHECK Error *shared_memory_map_ring(const SharedMemory *memory, uint32_t index,
                                         RingHead **ring);
void shared_memory_unmap_ring(const SharedMemory *memory, RingHead *ring);

// Empties the ring for another thread.
void shared_memory_free_ring(const SharedMemory *memory, uint32_t index);

// Tells the writer how far its ring has been read.
void shared_memory_mark_read(const SharedMemory *memory, RingHead *ring, uint32_t position);

// Moves a descriptor to the number where dprof.h or the runtime looks for it, or to the next free
// one.
void shared_memory_place_descriptor(int *fd, int number);
