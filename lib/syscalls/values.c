#include "syscalls/values.h"

#include <sys/uio.h>

#include "syscalls/machine.h"

// Two paths and the words still fit the values of one event.
enum { LONGEST_PATH = 1024, LONGEST_BUFFER = 32, LONGEST_ADDRESS = 128, MOST_WORDS = 32 };

// Gives how many bytes from the start could be read.
static size_t fetch(const SyscallMemory *memory, uint64_t address, void *to, size_t size)
{
    uint64_t offset = address - memory->start;
    size_t copied = offset < memory->copy.size ? SMALLER(size, memory->copy.size - offset) : 0;
    if (copied)
        memcpy(to, memory->copy.data + offset, copied);
    if (copied == size || !memory->stopped || !address)
        return copied;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's
    struct iovec there = {(void *)(uintptr_t)address, size}, here = {to, size};
    ssize_t read = process_vm_readv(memory->stopped, &here, 1, &there, 1, 0);
    return read > 0 ? (size_t)read : 0;
}

static void store(Buffer *out, const void *bytes, size_t size, bool is_whole)
{
    buffer_put_varint(out, is_whole ? MEMORY_WHOLE : size ? MEMORY_CUT : MEMORY_UNREAD);
    if (is_whole || size)
        buffer_put_sized(out, bytes, size);
}

static void store_bytes(Buffer *out, const SyscallMemory *memory, uint64_t address, uint64_t size,
                        size_t most)
{
    uint8_t bytes[LONGEST_ADDRESS];
    size_t read = fetch(memory, address, bytes, SMALLER(size, most));
    store(out, bytes, read, address && read == size);
}

static void store_path(Buffer *out, const SyscallMemory *memory, uint64_t address)
{
    char path[LONGEST_PATH];
    size_t read = fetch(memory, address, path, sizeof path), length = strnlen(path, read);
    store(out, path, length, length < read);
}

static void store_words(Buffer *out, const SyscallMemory *memory, uint64_t address)
{
    uint64_t pointers[MOST_WORDS];
    char words[LONGEST_PATH];
    size_t count = fetch(memory, address, pointers, sizeof pointers) / sizeof *pointers;
    size_t used = 0, done = 0;
    for (; done < count && pointers[done]; done++) {
        size_t read = fetch(memory, pointers[done], words + used, sizeof words - used);
        size_t length = strnlen(words + used, read);
        if (length == read)
            break;
        used += length + 1;
    }
    store(out, words, used, done < count && !pointers[done]);
}

void syscall_store_arguments(Buffer *out, const char *form, const uint64_t *arguments,
                             const SyscallMemory *memory)
{
    for (size_t i = 0; form_is_argument(form[i]); i++) {
        bool is_flags = form[i] == FORM_OPEN_FLAGS || form[i] == FORM_DESCRIPTOR_FLAGS;
        buffer_put_signed(out, is_flags ? syscall_portable_open_flags((uint32_t)arguments[i])
                                        : (int64_t)arguments[i]);
        if (form[i] == FORM_PATH)
            store_path(out, memory, arguments[i]);
        else if (form[i] == FORM_WORDS)
            store_words(out, memory, arguments[i]);
        else if (form[i] == FORM_INPUT)
            store_bytes(out, memory, arguments[i], arguments[i + 1], LONGEST_BUFFER);
        else if (form[i] == FORM_ADDRESS)
            store_bytes(out, memory, arguments[i], (uint32_t)arguments[i + 1], LONGEST_ADDRESS);
    }
    // Only an entry with values is shown through its form.
    if (*form == FORM_UNKNOWN)
        buffer_put_varint(out, 0);
}

void syscall_store_unseen(Buffer *out)
{
    buffer_put(out, "\x80", 1);
}

static uint32_t fetch_size(const SyscallMemory *memory, uint64_t address)
{
    uint32_t size = 0;
    fetch(memory, address, &size, sizeof size);
    return size;
}

uint32_t syscall_room_for_peer(const char *form, const uint64_t *arguments,
                               const SyscallMemory *memory)
{
    const char *peer = strchr(form, FORM_PEER);
    return peer ? fetch_size(memory, arguments[peer - form + 1]) : 0;
}

void syscall_store_result(Buffer *out, const char *form, const uint64_t *arguments,
                          uint32_t room_for_peer, int64_t result, const SyscallMemory *memory)
{
    buffer_put_signed(out, result);
    for (size_t i = 0; memory->stopped && !syscall_failed(result) && form[i]; i++) {
        if (form[i] == FORM_OUTPUT) {
            // A datagram's size may exceed the room for it.
            uint64_t filled = SMALLER((uint64_t)result, arguments[i + 1]);
            store_bytes(out, memory, arguments[i], filled, LONGEST_BUFFER);
        } else if (form[i] == FORM_TEXT) {
            store_path(out, memory, arguments[i]);
        } else if (form[i] == FORM_PAIR) {
            store_bytes(out, memory, arguments[i], 2 * sizeof(int), 2 * sizeof(int));
        } else if (form[i] == FORM_PEER) {
            uint32_t size = fetch_size(memory, arguments[i + 1]);
            store_bytes(out, memory, size ? arguments[i] : 0, size,
                        SMALLER(room_for_peer, LONGEST_ADDRESS));
        }
    }
}
