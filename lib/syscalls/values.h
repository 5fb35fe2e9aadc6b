// Stores the arguments and results of system calls.
//
// An entry has each argument as a signed varint, and an exit has the result. An argument whose
// memory is read at that moment adds a MemoryExtent, and then unless it is unread, sized bytes.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "syscalls/forms.h"

typedef enum { MEMORY_UNREAD, MEMORY_WHOLE, MEMORY_CUT } MemoryExtent;

// What is certain of a thread's memory at one moment. Zeroed is nothing.
typedef struct {
    pid_t stopped; // the thread, if it is held so that its memory can be read
    uint64_t start;
    Bytes copy; // of the memory from `start` on
} SyscallMemory;

void syscall_store_arguments(Buffer *out, const char *form, const uint64_t *arguments,
                             const SyscallMemory *memory);
// For arguments that were not seen: the start of a varint, which reads as cut short.
void syscall_store_unseen(Buffer *out);
// To be read at the entry: the room for a socket's address, which the call replaces with the size
// that it would have needed.
uint32_t syscall_room_for_peer(const char *form, const uint64_t *arguments,
                               const SyscallMemory *memory);
void syscall_store_result(Buffer *out, const char *form, const uint64_t *arguments,
                          uint32_t room_for_peer, int64_t result, const SyscallMemory *memory);
